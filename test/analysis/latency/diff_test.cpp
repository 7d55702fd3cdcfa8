#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/spdk_files.hpp"

namespace shmtrace::test {
namespace {

using testing::IsEmpty;
using Diff = Sandbox;

std::string requests_of(const std::string& path, std::uint64_t count, std::uint64_t ns,
                        bool has_step = false) {
  IoTrace trace;
  for (std::uint64_t i = 1; i <= count; ++i) {
    trace.event(0, i * 1'000'000, trace.req_new, {1});
    if (has_step) trace.event(0, i * 1'000'000 + 1, trace.req_step, {1});
    trace.event(0, i * 1'000'000 + ns + i % 7, trace.req_done, {1});
  }
  return trace.save(path);
}

TEST_F(Diff, NeedsTwentyPercentAMicrosecondAndEnoughObjects) {
  const auto status = [](std::uint64_t count, std::uint64_t before_ns, std::uint64_t after_ns) {
    return tool({"diff", "--fail-on-change", requests_of("a", count, before_ns),
                 requests_of("b", count, after_ns)})
        .status;
  };
  EXPECT_EQ(status(500, 10'000, 12'100), 1);
  EXPECT_EQ(tool({"diff", "a", "b"}).status, 0);
  EXPECT_EQ(status(500, 10'000, 11'900), 0);
  EXPECT_EQ(status(500, 500, 1400), 0);
  static_cast<void>(status(5, 10'000, 90'000));
  EXPECT_THAT(tool_json({"diff", "a", "b"}).at("changed"), IsEmpty());
}

TEST_F(Diff, ListsStagesThatAppearedOrWent) {
  const Json document =
      tool_json({"diff", requests_of("a", 50, 5000), requests_of("b", 50, 5000, true)});
  EXPECT_EQ(document["added"].size(), 2U);
  ASSERT_EQ(document["removed"].size(), 1U);
  EXPECT_EQ(document["removed"][0]["from"], "REQ_NEW");
  EXPECT_EQ(document["removed"][0]["to"], "REQ_DONE");
}

TEST_F(Diff, NamesFirstTheStageOfTheExampleThatGotThirtyMicroseconds) {
  // So few I/Os that only the medians can be judged, which a busy machine does not move.
  const std::string record =
      "shmtrace_record -q -e all -f $1 -- " + program("storage_target") +
      " -q 1 -n 400 --file-size 1M --no-uring ${2:+--slow $2 --slow-by 30us}";
  for (const auto& [stage, to] : {std::pair("parse", "REQ_EXECUTING"),
                                  {"queue", "BDEV_IO_SUBMIT"},
                                  {"device", "URING_COMPLETE"},
                                  {"reply", "REQ_COMPLETED"}}) {
    const Result recorded = shell("record() { " + record + "; }; record a && record b " + stage);
    ASSERT_EQ(recorded.status, 0) << recorded;
    EXPECT_EQ(tool_json({"diff", "a", "b"})["changed"][0]["to"], to) << tool({"diff", "a", "b"});
  }
}

TEST_F(Diff, FindsWhatChangedBetweenSpdksReleasesAndNothingElse) {
  SKIP_WITHOUT_SHARED_FILES();
  const Json changed = tool_json({"diff", spdk_file("v22.01"), spdk_file("v26.05")})["changed"];
  ASSERT_EQ(changed.size(), 2U);
  EXPECT_EQ(changed[0]["from"], "TCP_REQ_TRANSFER_C2H");
  EXPECT_EQ(changed[0]["to"], "TCP_REQ_COMPLETED");
  EXPECT_EQ(changed[0]["before"]["p50_ns"], 10'910);
  EXPECT_EQ(changed[0]["after"]["p50_ns"], 18'580);
  EXPECT_THAT(tool_json({"diff", spdk_file("v25.09"), spdk_file("v26.05")}).at("changed"),
              IsEmpty());
}

TEST_F(Diff, FindsNoChangeBetweenTheHalvesOfARealRun) {
  SKIP_WITHOUT_SHARED_FILES();
  for (const char* release : {"v22.01", "v23.01", "v24.05", "v25.09", "v26.05"}) {
    const std::string path = spdk_file(release);
    const std::vector<Json> begins = named(tool_jsonl({"-f", path}), "TCP_REQ_NEW");
    const std::string middle = begins[begins.size() / 2]["ns"].dump() + "ns";
    ASSERT_EQ(tool({"snapshot", "-f", path, "--until", middle, "-o", "first"}).status, 0);
    ASSERT_EQ(tool({"snapshot", "-f", path, "--since", middle, "-o", "second"}).status, 0);
    const Json document = tool_json({"diff", "first", "second"});
    EXPECT_THAT(document.at("changed"), IsEmpty()) << release;
    EXPECT_GT(document["compared"], 5) << release;
  }
}

}  // namespace
}  // namespace shmtrace::test
