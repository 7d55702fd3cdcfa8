// Files that SPDK itself wrote.
#include <filesystem>
#include <map>
#include <set>

#include "read/input/open.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using Corpus = Sandbox;

std::string corpus_file(const std::string& name) {
  return shared_path("spdk/corpus/" + name + ".trace.zst");
}

TEST_F(Corpus, AgreesWithSpdksOwnTool) {
  SKIP_WITHOUT_SHARED_FILES();
  SKIP_WITHOUT_COMMAND("python3");
  SKIP_WITHOUT_COMMAND("zstd");
  const Result result = run({"python3", shared_path("spdk/compare.py"), program("shmtrace")});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, testing::HasSubstr("121 passed, 0 failed"));
}

TEST_F(Corpus, GivesTheKnownAnswersForARealSpdk) {
  SKIP_WITHOUT_SHARED_FILES();
  SKIP_WITHOUT_COMMAND("python3");
  SKIP_WITHOUT_COMMAND("zstd");
  const Result result = run({"python3", shared_path("spdk/real/check.py"), program("shmtrace")});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, testing::ContainsRegex("^[1-9][0-9]+ of [0-9]+ hold"));
}

TEST_F(Corpus, EveryFileDumpsTheSameOnceConverted) {
  SKIP_WITHOUT_SHARED_FILES();
  std::size_t files = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(shared_path("spdk/corpus"))) {
    const std::string path = entry.path();
    if (!path.ends_with(".trace.zst")) continue;
    ++files;
    const Result before = tool({"-f", path, "--jsonl"});
    EXPECT_EQ(tool({"snapshot", "-f", path, "-o", "converted"}).status, before.status) << path;
    EXPECT_TRUE(tool({"-f", "converted", "--jsonl"}).out == before.out) << path;
  }
  EXPECT_EQ(files, 121U);
}

TEST_F(Corpus, ConvertedRecordingTakesAtMostThreeAndAHalfBytesPerEvent) {
  SKIP_WITHOUT_SHARED_FILES();
  ASSERT_EQ(tool({"snapshot", "-f", corpus_file("v25.09/app-nvmf-tcp-recorded"), "-o", "c"}).status,
            0);
  const std::uint64_t events = sum_of(tool_json({"info", "-f", "c"})["threads"], "kept");
  EXPECT_LE(2 * std::filesystem::file_size("c"), 7 * events);
}

TEST_F(Corpus, IdSelectsARequestWithItsDescendants) {
  SKIP_WITHOUT_SHARED_FILES();
  const auto events =
      tool_jsonl({"-f", corpus_file("v26.05/app-nvmf-tcp-recorded"), "--id", "r145"});
  EXPECT_EQ(events.size(), 16U);
  std::map<std::string, std::uint64_t> ages;
  for (const Json& event : events) ages[event["id"]] = event.value("age_ns", 0U);
  const std::map<std::string, std::uint64_t> expected = {
      {"r145", 16'468'620}, {"i255", 16'404'010}, {"s144", 56'760}, {"i256", 11'610}};
  EXPECT_EQ(ages, expected);
}

TEST_F(Corpus, GroupNamesSelectTheTracepointsOfThatPartOfSpdk) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::map<std::string, std::string> prefixes = {
      {"bdev", "BDEV_IO"},         {"nvmf_tcp", "TCP_"},        {"blobfs", "BLOBFS_"},
      {"thread", "THREAD_"},       {"nvme_pcie", "NVME_PCIE_"}, {"nvme_tcp", "NVME_TCP_"},
      {"bdev_nvme", "BDEV_NVME_"}, {"sock", "SOCK_"},           {"blob", "BLOB_"},
      {"bdev_raid", "BDEV_RAID_"}, {"scheduler", "SCHEDULER_"}};
  std::set<std::string> seen;
  for (const std::string release :
       {"v19.04", "v21.01", "v21.07", "v22.01", "v23.01", "v24.05", "v25.09", "v26.05"}) {
    for (const char* application : {"/app-bdevperf", "/app-nvmf-tcp"}) {
      model::Problems problems;
      const auto source = input::open_trace(corpus_file(release + application), problems);
      for (const catalog::Description& tracepoint : source->info().tracepoints) {
        ASSERT_TRUE(prefixes.contains(tracepoint.group)) << tracepoint.name;
        EXPECT_THAT(tracepoint.name, testing::StartsWith(prefixes.at(tracepoint.group)));
        seen.insert(tracepoint.group);
      }
    }
  }
  EXPECT_EQ(seen.size(), prefixes.size());
}

TEST_F(Corpus, CountsWhatSpdksRecorderLost) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string path = corpus_file("v26.05/recorded-gap");
  EXPECT_EQ(tool_json({"info", "-f", path, "-c", "0"})["threads"][0]["lost"], 800);
  EXPECT_EQ(tool_json({"info", "-f", path, "-c", "2"})["threads"][0]["lost"], 313);
}

}  // namespace
}  // namespace shmtrace::test
