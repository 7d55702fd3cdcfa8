// What `shmtrace watch` takes for an incident besides slowness, and whom it tells.
#include <csignal>
#include <filesystem>

#include "capture/watch/target.hpp"
#include "support/json.hpp"
#include "support/synthetic.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class WatchIncident : public Sandbox {
 protected:
  static Command on_failure(Command words) {
    words.insert(words.begin(), {program("shmtrace"), "watch", "-s", "watched", "-o", "out", "--on",
                                 "status != 0", "--after", "0", "--hold-off", "0"});
    return words;
  }

  /// A thousand reads of 10 us, of which every hundredth is large and takes 5 ms.
  static std::string large_reads_are_slow(const std::string& type_name = "r_type") {
    SyntheticTrace trace;
    const std::uint32_t begin = trace.define("REQ_NEW", catalog::Role::begins, 'r');
    const std::uint32_t end = trace.define("REQ_DONE", catalog::Role::ends, 'r');
    for (catalog::Description& each : trace.info().tracepoints) each.object.name = type_name;
    std::uint64_t now = 1000;
    for (std::uint64_t i = 1; i <= 3000; ++i) {
      const bool is_large = i % 101 == 0;
      trace.event(0, now += 1000, begin, {.object = i, .size = is_large ? 1U << 20 : 4096U});
      trace.event(0, now += is_large ? 5'000'000 : 10'000, end, {.object = i});
    }
    return trace.save("run.trace");
  }
};

TEST_F(WatchIncident, SavesAnEventThatMatchesWithItsObject) {
  Target target;
  Process watcher(on_failure({"--jsonl"}));
  target.obey("fast 100");
  target.obey("fail 5");
  ASSERT_TRUE(watcher.prints("IO_FAILED"));
  const Result result = watcher.stop(SIGINT);

  const std::vector<Json> lines = parse_lines(result);
  ASSERT_EQ(lines.size(), 1U) << result;
  const Json& line = lines[0];
  EXPECT_EQ(line["kind"], "event");
  EXPECT_EQ(line["event"], "IO_FAILED");
  EXPECT_EQ(line["type"], "request");
  EXPECT_EQ(line["app"], "watched");
  EXPECT_EQ(line["pid"], target.pid());
  EXPECT_EQ(line["lcore"], 3);
  EXPECT_THAT(line["cause"], HasSubstr("on lcore 3 matches status != 0"));
  const auto own = tool_jsonl({"-f", line["file"], "--id", line["handle"]});
  ASSERT_EQ(own.size(), 2U);
  EXPECT_EQ(own[1]["args"]["status"], -5);
}

TEST_F(WatchIncident, RefusesWhatCanNeverMatch) {
  const Target target;
  const auto refusal = [](const Command& more) {
    Command words = {"watch", "-s", "watched", "-o", "out"};
    words.insert(words.end(), more.begin(), more.end());
    const Result result = tool(words);
    EXPECT_EQ(result.status, 2) << result;
    return result.err;
  };
  EXPECT_THAT(refusal({}), HasSubstr("--slower-than or --on is required"));
  EXPECT_THAT(refusal({"--on", "staus != 0"}), HasSubstr("status"));
  EXPECT_THAT(refusal({"--on", "status !="}), HasSubstr("^"));
  EXPECT_THAT(refusal({"--on", "status != 0", "--all", "--kernel"}), HasSubstr("one process"));
}

TEST_F(WatchIncident, ComesWithTheFirstFindingOfItsFile) {
  const Command words = {"watch",   "-f", large_reads_are_slow(), "-o", "out",
                         "--after", "1s", "--slower-than",        "1ms"};
  const std::vector<Json> lines = tool_jsonl(words);
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_EQ(lines[0]["kind"], "slow");
  EXPECT_EQ(lines[0]["duration_ns"], 5'000'000);
  const std::string finding = lines[0]["finding"];
  EXPECT_THAT(finding, HasSubstr("size"));
  EXPECT_THAT(tool({"why", "-f", lines[0]["file"]}).out, HasSubstr("1. " + finding));
  EXPECT_THAT(tool(words).err, HasSubstr("why: " + finding));
}

TEST_F(WatchIncident, GivesACommandNamesOnlyAsText) {
  const Result result =
      tool({"watch", "-f", large_reads_are_slow("$(touch ran);`touch ran`'\"\n\033"), "-o", "o $x",
            "--slower-than", "1ms", "--jsonl", "--exec",
            R"(printf %s "$SHMTRACE_TYPE" >type; printf '%s\n' "$SHMTRACE_JSON" >json
               test -s "$SHMTRACE_FILE" && echo "$SHMTRACE_KIND $SHMTRACE_DURATION_NS"; exit 7)"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(read_file("type"), R"($(touch ran);`touch ran`'"\n\x1b)");
  EXPECT_EQ(read_file("json"), result.out);
  EXPECT_THAT(result.err, HasSubstr("slow 5000000\n"));
  EXPECT_THAT(result.err, HasSubstr("the command ended with status 7"));
  EXPECT_FALSE(std::filesystem::exists("ran"));
}

TEST_F(WatchIncident, GoesOnBesideCommandsThatNeverEnd) {
  Target target;
  Process watcher(on_failure({"--exec", "echo started $$; exec sleep 1000"}));
  for (std::ptrdiff_t count = 1; count <= 10; ++count) {
    target.obey("fail 5");
    ASSERT_TRUE(wait_until([&] { return std::ranges::count(watcher.out(), '\n') == count; }));
  }
  ASSERT_TRUE(watcher.prints("started"));
  const Result result = watcher.stop(SIGTERM);
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("killed the command, which still ran when watching ended"));
  EXPECT_THAT(result.err, HasSubstr("watching ended before the command ran"));
  EXPECT_NE(kill(std::stoi(result.err.substr(result.err.find("started") + 8)), 0), 0);
}

TEST_F(WatchIncident, KillsACommandAfterItsTimeout) {
  const Result result = tool({"watch", "-f", large_reads_are_slow(), "-o", "out", "--slower-than",
                              "1ms", "--exec", "sleep 1000", "--exec-timeout", "10ms"});
  EXPECT_THAT(result.err, HasSubstr("killed the command, which still ran after 10 ms"));
}

TEST_F(WatchIncident, AllCoversEveryProcessAndLaterOnesUnderOneCap) {
  Target first;
  Target second;
  Process watcher(on_failure({"--all", "--jsonl", "--max-files", "3"}));
  std::vector<pid_t> expected;
  const auto fail_in = [&](Target& target) {
    target.obey("fail 5");
    expected.push_back(target.pid());
    EXPECT_TRUE(watcher.prints("\"pid\":" + std::to_string(target.pid()) + ","));
  };
  fail_in(second);
  second.stop(SIGKILL);
  fail_in(first);
  Target later;
  fail_in(later);
  first.obey("fail 5");
  const Result result = watcher.stop(SIGINT);

  std::vector<pid_t> pids;
  for (const Json& line : parse_lines(result)) {
    pids.push_back(line["pid"]);
    EXPECT_EQ(tool_json({"info", "-f", line["file"]})["pid"], line["pid"]);
  }
  EXPECT_EQ(pids, expected);
  EXPECT_THAT(result.err, HasSubstr("watched 8 events; saved 3 files"));
  EXPECT_THAT(result.err, HasSubstr("and 1 by --max-files"));
}

}  // namespace
}  // namespace shmtrace::test
