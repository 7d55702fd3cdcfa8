// The commands around the dump, on the segments of real processes.
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <csignal>
#include <filesystem>
#include <thread>

#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr Group kCounting{"counting", 1};
constexpr OwnerType kVolume{"volume", 'v'};
Tracepoint counted{kCounting, "COUNTED", arg<std::uint64_t>("n")};

/// Writes one event on lcore 1 and one on lcore 0. Then it takes letters from standard input, and
/// prints each when it is done: w wraps lcore 0's ring, and o writes events of many owners in turn.
int run_counter(const char* name) {
  const Tracer tracer{{.name = name, .enable = "all", .ring_size = 1 << 16, .max_owners = 4}};
  std::uint64_t count = 0;
  std::thread([&] {
    attach_thread(1);
    SHMTRACE(counted, {}, count++);
  }).join();
  attach_thread(0);
  SHMTRACE(counted, {}, count++);
  for (char letter = '>'; write(STDOUT_FILENO, &letter, 1) == 1 && read(0, &letter, 1) == 1;) {
    for (int i = 0; i < (letter == 'w' ? 20'000 : 40); ++i) {
      const Owner owner = letter == 'o' ? Owner(kVolume, "vol" + std::to_string(count)) : Owner();
      SHMTRACE(counted, {.owner = owner}, count++);
    }
  }
  return 0;
}

struct Counter : Process {
  explicit Counter(const char* name = "app") : Process([name] { return run_counter(name); }) {
    EXPECT_TRUE(prints(">"));
  }
  void perform(const std::string& letter) const {
    send(letter);
    EXPECT_TRUE(prints(letter));
  }
};

using Commands = Sandbox;

TEST_F(Commands, WrapHidesNothingThatSurvivesAndMovesNoTime) {
  const Counter app;
  const std::vector<Json> before = tool_jsonl({});
  app.perform("w");
  const std::vector<Json> after = tool_jsonl({});
  const std::vector<Json> kept = named(after, "COUNTED");
  ASSERT_EQ(before.size(), 2U);
  EXPECT_EQ(kept.at(0), before[0]);
  EXPECT_GT(sum_of(after, "lost"), 0U);
  EXPECT_EQ(sum_of(after, "lost") + kept.size(), 20'002U);
  EXPECT_EQ(kept.at(1)["args"]["n"], 1 + sum_of(after, "lost"));
}

TEST_F(Commands, EventOfAReleasedOwnerNeverShowsItsSuccessor) {
  const Counter app;
  app.perform("o");
  const std::vector<Json> events = tool_jsonl({"--filter", "n >= 2"});
  ASSERT_EQ(events.size(), 40U);
  for (const Json& event : events) {
    EXPECT_THAT(event["owner"].get<std::string>(),
                testing::MatchesRegex("vol" + event["args"]["n"].dump() + "|v0[0-9](\\.[0-9]+)?"));
  }
  EXPECT_THAT(events.front()["owner"].get<std::string>(), testing::StartsWith("v0"));
  EXPECT_EQ(events.back()["owner"], "vol41");
}

TEST_F(Commands, InfoAccountsForEachThreadInASegmentAndItsSnapshot) {
  Counter app;
  app.perform("w");
  const Json live = tool_json({"info", "-s", "app"});
  EXPECT_EQ(live["state"], "running");
  EXPECT_EQ(live["pid"], app.pid());
  EXPECT_NEAR(live["origin_wall_ns"].get<double>() / 1e9, static_cast<double>(time(nullptr)), 600);
  ASSERT_EQ(live["threads"].size(), 2U);
  const Json& busy = live["threads"][0];
  EXPECT_EQ(busy["tid"], app.pid());
  EXPECT_EQ(busy["written"], 20'001);
  EXPECT_EQ(busy["kept"], tool_json({"-c", "0"})["entries"].size());
  EXPECT_EQ(busy["lost"], 20'001 - busy["kept"].get<int>());
  EXPECT_EQ(busy["last_ns"], tool_jsonl({}).back()["ns"]);
  EXPECT_THAT(tool({"info"}).out, ContainsRegex("State: +running\n.*\n +1 +[0-9]+ .* 1 +1 +0 +0 "));
  EXPECT_EQ(tool_json({"info", "-c", "1"})["threads"], Json::array({live["threads"][1]}));

  ASSERT_EQ(tool({"snapshot", "-o", "now.trace"}).status, 0);
  EXPECT_EQ(tool_json({"info", "-f", "now.trace"})["threads"], live["threads"]);
  EXPECT_EQ(tool({"-f", "now.trace"}).out, tool({}).out);
  app.stop(SIGKILL);
  EXPECT_EQ(tool_json({"info"})["state"], "dead");
}

TEST_F(Commands, ListTellsStatesApartAndCleanRemovesOnlyTheDead) {
  EXPECT_THAT(tool({"list"}).err, HasSubstr("no segments in " + segments()));
  EXPECT_EQ(tool_json({"list"}).dump(), R"({"segments":[]})");
  const Counter running("running");
  Counter("exited").wait();
  Counter("dead").stop(SIGKILL);
  write_file(segments() + "/other_trace.1", "not a segment");

  const Json listed = tool_json({"list"})["segments"];
  ASSERT_EQ(listed.size(), 3U);
  EXPECT_EQ(listed[0]["pid"], running.pid());
  for (const Json& segment : listed) {
    EXPECT_EQ(segment["state"], segment["name"]);
    EXPECT_EQ(segment["live"], segment["name"] == "running");
    EXPECT_EQ(segment["bytes"], std::filesystem::file_size(segment["path"].get<std::string>()));
  }
  EXPECT_THAT(
      tool({"list", "-s", "exited"}).out,
      ContainsRegex("path\nexited +[0-9]+ +- +exited +shmtrace .*exited_trace.pid[0-9]+\n$"));

  EXPECT_EQ(tool({"clean", "-n"}).lines().size(), 2U);
  EXPECT_EQ(tool_json({"list"})["segments"], listed);
  EXPECT_THAT(tool({"clean", "-s", "exited"}).lines(),
              testing::ElementsAre(ContainsRegex("^removed .*/exited_trace")));
  EXPECT_THAT(tool({"clean"}).lines(), testing::ElementsAre(HasSubstr("/dead_trace")));
  const Result idle = tool({"clean"});
  EXPECT_EQ(idle.status, 0);
  EXPECT_THAT(idle.err, HasSubstr("nothing to remove"));
  EXPECT_EQ(tool_json({"list"})["segments"], Json::array({listed[0]}));
  EXPECT_EQ(read_file(segments() + "/other_trace.1"), "not a segment");
}

TEST_F(Commands, SnapshotKeepsTheOldFileAndCountsWhatItLeavesOutAsCleared) {
  IoTrace trace;
  trace.request(0, 10, 20);
  trace.request(0, 30, 45);
  trace.save("a.trace");
  write_file("b.trace", "old");
  EXPECT_EQ(tool({"snapshot", "-f", "a.trace", "-o", "b.trace", "-e", "wrong"}).status, 2);
  EXPECT_EQ(tool({"snapshot", "-f", "a.trace", "-o", "./a.trace"}).status, 2);
  EXPECT_EQ(read_file("b.trace"), "old");

  EXPECT_EQ(tool({"snapshot", "-f", "a.trace", "-o", "b.trace", "--since", "15ns"}).status, 0);
  EXPECT_EQ(read_file("b.trace.old"), "old");
  const Json thread = tool_json({"info", "-f", "b.trace"})["threads"][0];
  EXPECT_EQ(std::tuple(thread["written"], thread["kept"], thread["cleared"]), std::tuple(4, 3, 1));
  EXPECT_EQ(tool_jsonl({"-f", "b.trace", "--id", "r@30"}).at(1)["age_ns"], 15);
}

TEST_F(Commands, EachMistakeGetsOneMessageAndItsStatus) {
  IoTrace trace;
  trace.request(0, 10, 20);
  trace.save("a.trace");
  const std::vector<std::tuple<Command, int, std::string>> cases = {
      {{"infp"}, 2, R"(did you mean "info")"},
      {{"a.trace"}, 2, "use -f a.trace"},
      {{"info", "a.trace"}, 2, "-f a.trace"},
      {{"-f", "a.trace", "--jsnol"}, 2, R"(did you mean "--json)"},
      {{"-f"}, 2, "--file"},
      {{"-f", ""}, 2, "not empty"},
      {{"-f", "a.trace", "-s", "app"}, 2, "one or the other"},
      {{"-f", "a.trace", "-j", "--jsonl"}, 2, "choose one"},
      {{"-f", "a.trace", "-j", "--follow"}, 2, "use --jsonl"},
      {{"-f", "a.trace", "-c", "0", "-c", "1"}, 2, "--lcores"},
      {{"-f", "a.trace", "-e", "bdve"}, 2, R"(did you mean "bdev")"},
      {{"-f", "a.trace", "--cpu-map", "3"}, 2, "LCORE:CPU"},
      {{"-p", "12x"}, 2, "not a whole number"},
      {{"snapshot", "-f", "a.trace"}, 2, "--output is required"},
      {{"-f", "a.trace", "--id", "r9"}, 1, "has no object r9"},
      {{"-f", "missing"}, 1, "missing: No such file"},
      {{"info", "-f", segments()}, 1, "a folder that holds no trace"},
      {{"-s", "app", "-p", "1"}, 1, R"(no segment named "app" of process 1)"},
      {{}, 1, "name a file with -f"}};
  for (const auto& [words, status, message] : cases) {
    const Result result = tool(words);
    EXPECT_EQ(result.status, status) << result;
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, testing::MatchesRegex("shmtrace: [^\n]+\n"));
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

TEST_F(Commands, DamageGivesStatusThreeAndAllThatCanBeRead) {
  IoTrace trace;
  trace.request(0, 10, 20);
  trace.event(0, 30, trace.tick + 50);
  trace.save("a.trace");
  EXPECT_EQ(tool_jsonl({"-f", "a.trace"}, 3).at(2)["name"], "UNKNOWN_55");
  const Json document = tool_json({"-f", "a.trace"}, 3);
  EXPECT_EQ(document["entries"].size(), 2U);
  EXPECT_EQ(document["others"].size(), 1U);
}

TEST_F(Commands, FlagsMayPrecedeTheCommandAndAFileMayHaveItsName) {
  IoTrace trace;
  trace.request(0, 10, 20);
  trace.save("list");
  EXPECT_EQ(tool_json({"-f", "list", "info"})["threads"][0]["kept"], 2);
  EXPECT_EQ(tool_jsonl({"-f", "list"}).size(), 2U);
  EXPECT_EQ(tool_jsonl({"-t", "-f", "list"}).size(), 2U) << "only watch's -t takes a value";
  EXPECT_EQ(tool_json({"--slowest", "1", "-f", "list", "latency"})["slowest"].size(), 1U);
}

TEST_F(Commands, ManualNamesEveryFlagOfTheHelp) {
  const std::string manual =
      read_file(source_path("docs/tools.md")) + read_file(source_path("docs/stalls.md"));
  const Result flags = shell(
      "{ for c in dump info list clean snapshot stalls; do shmtrace $c --help; done;"
      "  shmtrace_record --help; } | grep -oE -e '--[a-z][a-z-]+' | sort -u");
  ASSERT_GT(flags.lines().size(), 20U) << flags;
  for (const std::string& flag : flags.lines()) {
    EXPECT_NE(manual.find(flag), std::string::npos) << flag;
  }
}

}  // namespace
}  // namespace shmtrace::test
