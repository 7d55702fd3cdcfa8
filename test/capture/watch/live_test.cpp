// `shmtrace watch` on a running process.
#include <csignal>
#include <filesystem>

#include "capture/watch/target.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Command watch(Command words) {
  words.insert(words.begin(), {program("shmtrace"), "watch", "-s", "watched", "-o", "out"});
  return words;
}

std::string path_in(const std::string& line) { return line.substr(0, line.find("  ")); }

std::string handle_in(const std::string& line) {
  const std::size_t start = line.find("r@");
  return line.substr(start, line.find(' ', start) - start);
}

using WatchLive = Sandbox;

TEST_F(WatchLive, SavesTheOneSlowObjectInAMillionWithItsNeighbours) {
  Target target(128 << 20);
  Process watcher(watch({"--slower-than", "20ms", "--before", "1m", "--after", "1m"}));
  ASSERT_TRUE(watcher.prints("watching"));
  target.obey("fast 700000");
  target.obey("slow 40");
  target.obey("fast 299999");
  target.wait();
  const Result result = watcher.wait();

  ASSERT_EQ(result.status, 0) << result;
  ASSERT_EQ(result.lines().size(), 1U) << result;
  const std::string line = result.lines()[0];
  EXPECT_THAT(line, ContainsRegex("slow: request r@[0-9]+ on lcore 3 took"));
  EXPECT_THAT(result.err, HasSubstr("watched 2000000 events and 1000000 objects"));
  const auto own = tool_jsonl({"-f", path_in(line), "--id", handle_in(line)});
  ASSERT_EQ(own.size(), 2U);
  EXPECT_EQ(own[0]["args"]["number"], 700000);
  EXPECT_GE(own[1]["age_ns"], 40'000'000);
  EXPECT_EQ(
      tool_jsonl({"-f", path_in(line), "--filter", "number > 699000 && number < 701000"}).size(),
      1999U);
}

TEST_F(WatchLive, SavesAHungObjectOfASilentProcessAndSaysWhenItEnds) {
  Target target;
  Process watcher(watch({"--slower-than", "5ms", "--before", "1m", "--patience", "10ms"}));
  target.obey("fast 10");
  target.obey("begin 77");
  ASSERT_TRUE(watcher.prints("is still open after"));
  target.obey("end 77");
  EXPECT_TRUE(watcher.prints("after its file was saved: slow: request"));
  const Result result = watcher.stop(SIGINT);

  ASSERT_EQ(result.status, 0) << result;
  ASSERT_EQ(result.lines().size(), 1U) << result;
  const auto events = tool_jsonl({"-f", path_in(result.out)});
  EXPECT_EQ(named(events, "IO_START").size(), 11U);
  EXPECT_EQ(named(events, "IO_DONE").size(), 10U);
  ASSERT_EQ(named(events, "MARK").size(), 1U);
  EXPECT_THAT(named(events, "MARK")[0]["text"].get<std::string>(),
              HasSubstr(handle_in(result.out)));
}

TEST_F(WatchLive, SavesAStallAndWhatIsPendingAtASignal) {
  Target target;
  Process watcher(watch({"--slower-than", "stall=10ms", "--after", "1h"}));
  ASSERT_TRUE(watcher.prints("watching"));
  target.obey("stall 30");
  const Result result = watcher.stop(SIGTERM);

  ASSERT_THAT(result.out, HasSubstr("stall: lcore 3 stopped for")) << result;
  EXPECT_EQ(named(tool_jsonl({"-f", path_in(result.out)}), "STALL").size(), 1U);
}

TEST_F(WatchLive, SaysThatARingWasTooShortAndCallsNothingSlowAcrossTheLoss) {
  Target target(64 << 10);
  Process watcher(watch({"--slower-than", "request=1h,stall=10ms", "--before", "1h"}));
  ASSERT_TRUE(watcher.prints("watching"));
  watcher.pause();
  target.obey("fast 100000");
  target.obey("stall 30");
  watcher.signal(SIGCONT);
  target.wait();
  const Result result = watcher.wait();

  EXPECT_THAT(result.err, HasSubstr("the ring of lcore 3 was too short"));
  const Json threads = tool_json({"info", "-f", path_in(result.out)})["threads"];
  EXPECT_EQ(threads[0]["written"], 200001);
  EXPECT_GT(threads[0]["lost"], 190000);
}

TEST_F(WatchLive, FollowsRestartsAndKeepsOneCapForAll) {
  Process watcher(watch({"--slower-than", "5ms", "--wait", "--max-files", "2"}));
  ASSERT_TRUE(watcher.prints("waiting"));
  for (int run = 0; run < 3; ++run) {
    Target target;
    target.obey("slow 10");
    ASSERT_TRUE(watcher.prints("pid" + std::to_string(target.pid())));
    target.stop(run == 0 ? SIGKILL : SIGTERM);
  }
  const Result result = watcher.stop(SIGINT);

  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.lines().size(), 2U) << result;
  EXPECT_THAT(result.err, HasSubstr("0 by --hold-off and 1 by --max-files"));
}

TEST_F(WatchLive, LeavesNothingOutOfARunThatEndedBetweenTwoLooks) {
  Process watcher(watch({"--slower-than", "5ms", "--wait"}));
  ASSERT_TRUE(watcher.prints("waiting"));
  watcher.pause();
  Target().obey("slow 10");
  watcher.signal(SIGCONT);
  EXPECT_TRUE(watcher.prints("slow: request"));
  EXPECT_EQ(watcher.stop(SIGINT).lines().size(), 1U);
}

TEST_F(WatchLive, ReportsAFileThatCannotBeWrittenAndGoesOn) {
  Target target;
  Process watcher(watch({"--slower-than", "5ms", "--hold-off", "0", "--after", "0"}));
  ASSERT_TRUE(watcher.prints("watching"));
  std::filesystem::remove("out");
  write_file("out", "");
  target.obey("slow 10");
  ASSERT_TRUE(watcher.prints("not saved: "));
  std::filesystem::remove("out");
  target.obey("slow 10");
  target.wait();
  const Result result = watcher.wait();

  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.lines().size(), 1U) << result;
}

TEST_F(WatchLive, RefusesWrongUsage) {
  const Target target;
  const std::vector<std::pair<Command, std::string>> cases = {
      {{}, "--slower-than"},
      {{"--slower-than", "5"}, "--slower-than"},
      {{"--slower-than", "0"}, "slower than 0"},
      {{"--slower-than", "=5ms"}, "no type"},
      {{"--slower-than", "reqest=5ms"}, "choose from request (r), stall"},
      {{"--slower-than", "5ms", "--history", "1k"}, "--history"},
      {{"--slower-than", "5ms", "--filter", "nmber == 1"}, "nmber"},
      {{"--slower-than", "5ms", "--wait", "-f", "x"}, "--wait"},
  };
  for (const auto& [words, message] : cases) {
    const Result result = run(watch(words));
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace shmtrace::test
