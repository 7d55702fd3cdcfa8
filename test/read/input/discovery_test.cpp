// Which segment -s, -p and -i choose.
#include <sys/inotify.h>
#include <unistd.h>

#include <filesystem>

#include "formats/spdk/spdk_writer.hpp"
#include "read/input/arrivals.hpp"
#include "support/json.hpp"
#include "support/leases.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class Discovery : public Sandbox {
 protected:
  /// Its one event has the time `tsc`.
  std::unique_ptr<SpdkWriter> start(const std::string& name, std::uint64_t tsc) {
    auto writer = std::make_unique<SpdkWriter>(segments() + "/" + name, 'E',
                                               std::map<std::uint32_t, std::uint64_t>{{0, 16}});
    define_storage_tracepoints(*writer, 'E');
    writer->write(0, {tsc, kIoDone});
    return writer;
  }
  static Json chosen(const Command& words) { return tool_jsonl(words).at(0)["tsc"]; }
};

TEST_F(Discovery, ChoosesByNameProcessOrId) {
  start("nvmf_trace.pid11", 1);
  start("nvmf_trace.11", 2);
  start("my_trace.app_trace.pid12", 3);
  EXPECT_EQ(chosen({"-s", "nvmf", "-p", "11"}), 1);
  EXPECT_EQ(chosen({"-s", "nvmf", "-i", "11"}), 2);
  EXPECT_EQ(chosen({"-s", "my_trace.app"}), 3);
  EXPECT_EQ(chosen({"-p", "12"}), 3);

  const Result result = tool({"-s", "iscsi"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("-s nvmf -p 11"));
  EXPECT_EQ(tool({"-s", "nvmf", "-f", "t"}).status, 2);
}

TEST_F(Discovery, TakesTheOnlyLiveSegmentAndListsSeveral) {
  const auto first = start("a_trace.1", 1);
  start("b_trace.2", 2);
  if (!grants_leases(segments())) GTEST_SKIP() << "no leases here";
  EXPECT_EQ(chosen({}), 1);

  const auto second = start("c_trace.3", 3);
  const Result result = tool({"dump"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("2 segments are live"));
}

TEST_F(Discovery, FindsTheFileOfSpdksPluginsForFio) {
  start("spdk_fio_tracepoints", 7);
  EXPECT_EQ(tool_json({"list"})["segments"].at(0)["name"], "spdk_fio_tracepoints");
  EXPECT_EQ(chosen({"-s", "spdk_fio_tracepoints"}), 7);
  EXPECT_EQ(chosen({"-s", "spdk_fio"}), 7);
  EXPECT_THAT(tool({"-s", "fio"}).err, HasSubstr("-s spdk_fio_tracepoints  "));
}

TEST_F(Discovery, OffersEachNewRunOnceWhateverTheWallClockSays) {
  start("a_trace.1", 1);
  const std::string earlier = segments() + "/a_trace.1";
  std::filesystem::last_write_time(
      earlier, std::filesystem::last_write_time(earlier) + std::chrono::hours(1));
  if (tool_json({"list"})["segments"][0]["live"].is_null()) GTEST_SKIP() << "no leases here";
  model::Problems problems;
  input::Arrivals arrivals({"a"}, problems);
  EXPECT_FALSE(arrivals.take_next());
  std::filesystem::rename(earlier, earlier + ".1");
  start("b_trace.1", 2);
  EXPECT_FALSE(arrivals.take_next());

  start("a_trace.2", 3);  // It comes and goes between two looks.
  EXPECT_EQ(arrivals.take_next().value_or(input::Segment()).shm_id, 2U);
  EXPECT_FALSE(arrivals.take_next());

  auto in_the_same_file = start("a_trace.2", 4);
  std::filesystem::last_write_time(segments() + "/a_trace.2", {});  // Past any coarse clock.
  EXPECT_EQ(arrivals.take_next().value_or(input::Segment()).is_live, true);
  in_the_same_file.reset();
  std::filesystem::last_write_time(segments() + "/a_trace.2",
                                   std::filesystem::file_time_type::clock::now());
  EXPECT_FALSE(arrivals.take_next());
}

TEST_F(Discovery, WaitingOpensNoDeadSegmentTwice) {
  start("a_trace.1", 1);
  if (tool_json({"list"})["segments"][0]["live"].is_null()) GTEST_SKIP() << "no leases here";
  model::Problems problems;
  input::Arrivals arrivals({}, problems);
  const Descriptor opens(inotify_init1(IN_NONBLOCK));
  if (inotify_add_watch(opens.get(), (segments() + "/a_trace.1").c_str(), IN_OPEN) < 0)
    GTEST_SKIP() << "no inotify here";
  EXPECT_FALSE(arrivals.take_next());
  inotify_event event{};
  EXPECT_EQ(read(opens.get(), &event, sizeof event), -1);
}

TEST_F(Discovery, WaitingSaysWhyItCannotUseASegment) {
  write_file(segments() + "/a_trace.1", "SHMTRSEG");
  const Process recorder({program("shmtrace_record"), "--wait", "-s", "a", "-f", "out"});
  const Process watcher(
      {program("shmtrace"), "watch", "--wait", "-s", "a", "--slower-than", "1s", "-o", "."});
  EXPECT_TRUE(recorder.prints("a_trace.1 is cut short"));
  EXPECT_TRUE(watcher.prints("a_trace.1 is cut short"));
}

TEST_F(Discovery, LeavesAFileThatOnlyHasTheNameOfASegment) {
  const std::string path = segments() + "/other_trace.pid5";
  write_file(path, std::string(300'000, '\0'));
  EXPECT_EQ(tool_json({"list"}).at("segments").size(), 0U);
  EXPECT_EQ(tool({"clean"}).status, 0);
  EXPECT_TRUE(std::filesystem::exists(path));
  EXPECT_THAT(tool({"-s", "other"}).err, HasSubstr("v19.01 to v26.09-pre"));
}

}  // namespace
}  // namespace shmtrace::test
