// Recording, following and steering several processes.
#include <csignal>
#include <deque>
#include <random>
#include <sstream>

#include "formats/recording/writer.hpp"
#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class SeveralProcesses : public Sandbox {
 protected:
  static Result record(const Command& command, const std::vector<std::string>& environment = {}) {
    Command words = {program("shmtrace_record"), "-f", "out", "--", program("family_program")};
    words.insert(words.end(), command.begin(), command.end());
    return run(words, environment);
  }

  /// Each process's `key`, summed over its threads, by its id.
  static std::map<std::uint64_t, std::uint64_t> totals(const Json& info, const char* key) {
    std::map<std::uint64_t, std::uint64_t> sums;
    for (const Json& thread : info["threads"]) {
      const Json& process = info["processes"][thread["process"].get<std::size_t>()];
      sums[process["pid"]] += thread[key].get<std::uint64_t>();
    }
    return sums;
  }

  /// Each writes `requests` in turn, into a file of at most `max_bytes`. The first ends early.
  static void write_in_turns(std::size_t processes, std::uint64_t requests,
                             std::uint64_t max_bytes) {
    std::deque<IoTrace> traces(processes);
    std::deque<recording::Writer> writers;
    for (IoTrace& trace : traces) {
      trace.info().process.pid = static_cast<std::uint32_t>(100 + writers.size());
      if (writers.empty()) {
        writers.emplace_back(File::open("out", O_WRONLY | O_CREAT | O_TRUNC), trace.info(),
                             max_bytes);
      } else {
        writers.emplace_back(writers.front(), trace.info());
      }
    }
    std::mt19937_64 random(1);
    for (std::uint64_t request = 0; request < requests; ++request) {
      for (std::size_t process = request < 100 ? 0 : 1; process < processes; ++process) {
        model::Words words;
        if (request == 0) model::append_thread(words, {.kind = model::ThreadKind::lcore});
        model::RecordWriter(words, traces[0].req_new, 1000 * request + process, 0)
            .object(random(), true);
        writers[process].append(0, words);
      }
      if (request == 100) writers[0].end_process();
    }
    for (recording::Writer& writer : writers) writer.end_process();
    writers.front().finish();
  }

  Command ticker_ = {program("family_program"), "ticks"};
};

TEST_F(SeveralProcesses, ForkedServersJobsHaveTheirCallsAsParents) {
  const Result recorded = record({"service"});
  ASSERT_EQ(recorded.status, 0) << recorded;
  EXPECT_THAT(recorded.err, HasSubstr("out: 2 processes, 40 events, 0 lost"));
  const auto jobs = named(tool_jsonl({"-f", "out"}), "JOB_NEW");
  ASSERT_EQ(jobs.size(), 10U);
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    EXPECT_EQ(jobs[job]["id"], "1:j" + std::to_string(job));
    EXPECT_EQ(jobs[job]["parent"], "c" + std::to_string(job));
  }
  EXPECT_EQ(tool_json({"info", "-f", "out"})["processes"][1]["error_ns"], 0);
  EXPECT_EQ(tool_json({"events", "-f", "out"})["processes"].size(), 2U);
}

TEST_F(SeveralProcesses, ProgramsBeforeAndAfterAnExecAreBothKept) {
  ASSERT_EQ(record({"exec"}).status, 0);
  const Json processes = tool_json({"info", "-f", "out"})["processes"];
  ASSERT_EQ(processes.size(), 3U);
  EXPECT_EQ(processes[0]["pid"], processes[1]["pid"]);
  const auto events = tool_jsonl({"-f", "out"});
  EXPECT_EQ(events.size(), 41U);
  EXPECT_EQ(named(events, "JOB_NEW").at(0)["parent"], "1:c0");
}

TEST_F(SeveralProcesses, EachOf64WorkersIsAccountedForThoughSomeAreKilledAndReplaced) {
  const Result recorded = record({"workers", "64"}, {"SHMTRACE_RING_SIZE=16k"});
  ASSERT_EQ(recorded.status, 0) << recorded;
  const Json info = tool_json({"info", "-f", "out"});
  const auto written = totals(info, "written");
  const auto lost = totals(info, "lost");
  std::map<std::uint64_t, std::uint64_t> shown;
  for (const Json& event : named(tool_jsonl({"-f", "out"}), "TICK"))
    ++shown[info["processes"][event["process"].get<std::size_t>()]["pid"]];
  std::size_t workers = 0;
  std::istringstream truth(recorded.out);
  for (std::uint64_t pid = 0, events = 0; truth >> pid >> events; ++workers) {
    // A worker may be killed between an event and its own count of it.
    const bool was_killed = workers < 64 && workers % 4 == 0;
    EXPECT_LE(written.at(pid) - events, was_killed ? 1U : 0U) << workers;
    EXPECT_EQ(shown[pid] + lost.at(pid), written.at(pid)) << workers;
  }
  EXPECT_EQ(workers, 80U);
}

TEST_F(SeveralProcesses, AllTakesRunningAndLaterOnesButNoEarlierRun) {
  ASSERT_EQ(run(ticker_).status, 0);
  Process running(ticker_);
  ASSERT_TRUE(running.prints("ready"));
  Process recorder({program("shmtrace_record"), "-s", "family", "--all", "-f", "out"});
  ASSERT_TRUE(recorder.prints("to out"));
  running.send("ab");
  ASSERT_EQ(running.wait().status, 0);
  ASSERT_EQ(run({program("recorded_program"), "plain"}).status, 0);
  ASSERT_EQ(run(ticker_).status, 0);
  EXPECT_EQ(recorder.stop(SIGINT).status, 0);
  std::vector<int> processes;
  for (const Json& event : tool_jsonl({"-f", "out"})) processes.push_back(event["process"]);
  EXPECT_THAT(processes, testing::ElementsAre(0, 0, 0, 1));
}

TEST_F(SeveralProcesses, AllSaysSoIfNoneComesInTime) {
  const Result result = shell("shmtrace_record -s family --all -t 10ms -f out");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("nothing was recorded"));
}

TEST_F(SeveralProcesses, SteeringAndFollowingReachAllThatRun) {
  ASSERT_EQ(run(ticker_).status, 0);
  Process first(ticker_);
  ASSERT_TRUE(first.prints("ready"));
  Process second(ticker_);
  ASSERT_TRUE(second.prints("ready"));
  Process follower({program("shmtrace"), "--follow", "--jsonl", "-s", "family", "--all"});
  ASSERT_TRUE(follower.prints(R"("process":1)"));
  EXPECT_EQ(tool({"filter", "-s", "family", "--all", "TICK", "n == 2"}).status, 0);
  EXPECT_EQ(tool({"enable", "-s", "family", "--all", "TCIK"}).status, 2);
  for (Process* each : {&first, &second}) {
    each->send("abc");
    ASSERT_EQ(each->wait().status, 0);
  }
  std::vector<std::pair<int, int>> ticks;
  for (const Json& event : named(parse_lines(follower.wait()), "TICK"))
    ticks.emplace_back(event["process"], event["args"]["n"]);
  EXPECT_EQ(ticks, (std::vector<std::pair<int, int>>{{0, 0}, {1, 0}, {0, 2}, {1, 2}}));
}

TEST_F(SeveralProcesses, OneThatRefusesIsNamedAndTheOthersAreChanged) {
  Process running(ticker_);
  ASSERT_TRUE(running.prints("ready"));
  write_file("foreign", "not a segment");
  const std::string segment = segments() + "/family_trace.pid" + std::to_string(running.pid());
  const Result result = tool({"off", "-f", "foreign", "-f", segment});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("foreign is unchanged"));
  running.send("a");
  ASSERT_EQ(running.wait().status, 0);
  EXPECT_EQ(named(tool_jsonl({"-f", segment}), "TICK").size(), 1U);
}

TEST_F(SeveralProcesses, SnapshotKeepsThemAllOrASelection) {
  ASSERT_EQ(record({"service"}).status, 0);
  ASSERT_EQ(tool({"snapshot", "-s", "family", "--all", "-o", "whole"}).status, 0);
  EXPECT_EQ(tool_jsonl({"-f", "whole"}), tool_jsonl({"-f", "out"}));
  ASSERT_EQ(tool({"snapshot", "-f", "out", "--id", "1:j3", "-o", "one"}).status, 0);
  const auto events = named(tool_jsonl({"-f", "one"}), "JOB_NEW");
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0]["args"]["call"], "0x4");
  EXPECT_EQ(events[0]["parent"], "c0");
}

TEST_F(SeveralProcesses, CircularFileAccountsForEachAndSaysWhoIsGone) {
  write_in_turns(4, 20'000, 128 << 10);
  const Result result = tool({"info", "-j", "-f", "out"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("nothing is left of 1 of the 4 processes"));
  const Json info = Json::parse(result.out);
  for (const std::uint64_t pid : {101, 102, 103}) {
    EXPECT_EQ(totals(info, "written").at(pid), 20'000U);
    EXPECT_GT(totals(info, "kept").at(pid), 1000U);
    EXPECT_GT(totals(info, "lost").at(pid), 10'000U);
  }
}

TEST_F(SeveralProcesses, DamagedChunkCostsOnlyItsOwnProcess) {
  write_in_turns(3, 40'000, 0);
  std::string bytes = read_file("out");
  bytes[bytes.size() / 2] ^= 1;
  write_file("out", bytes);
  const Result result = tool({"info", "-j", "-f", "out"});
  EXPECT_EQ(result.status, 3);
  const Json info = Json::parse(result.out);
  EXPECT_EQ(totals(info, "written"),
            (std::map<std::uint64_t, std::uint64_t>{{100, 100}, {101, 40'000}, {102, 40'000}}));
  EXPECT_EQ(
      std::ranges::count_if(totals(info, "lost"), [](auto& each) { return each.second != 0; }), 1);
}

}  // namespace
}  // namespace shmtrace::test
