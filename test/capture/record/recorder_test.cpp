// shmtrace_record beside a running application, which is the test's own process.
#include <poll.h>
#include <sched.h>
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <csignal>
#include <filesystem>
#include <thread>

#include "base/error.hpp"
#include "support/checked/checked_events.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr Group kGroup{"io", 1};
constexpr ObjectType kIo{"io", 'i'};
constexpr OwnerType kDisk{"disk", 'b'};
Tracepoint io_start{kGroup, "IO_START", begins(kIo), arg<std::uint64_t>("serial")};
Tracepoint io_done{kGroup, "IO_DONE", ends(kIo), arg<std::uint64_t>("serial")};

class Recorder : public Sandbox {
 protected:
  static Command command(Command words = {}) {
    words.insert(words.begin(), {program("shmtrace_record"), "-f", "out"});
    return words;
  }

  /// Waits until the file on disk accounts for that many events.
  static bool reaches(std::uint64_t written) {
    return wait_until([&] {
      try {
        return audit("out").written() == written;
      } catch (const Error&) {
        return false;  // It has no header yet.
      }
    });
  }
};

TEST_F(Recorder, DrainsTheRestOnEachSignalAndSumsUpEachThread) {
  const Tracer tracer{{.name = "app", .enable = "all"}};
  ASSERT_TRUE(attach_thread(2));
  std::uint64_t written = 0;
  for (const int signal : {SIGINT, SIGTERM}) {
    Process recorder(command({"-s", "app", "-p", std::to_string(getpid())}));
    ASSERT_TRUE(recorder.prints("recording"));
    write_checked_range(std::exchange(written, written + 1000), 1000);
    const Result result = recorder.stop(signal);
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err, ContainsRegex("\n +2 +[a-z][^ ]+ +" + std::to_string(written) +
                                          " +0 +[1-9][0-9]+\n"));
    EXPECT_THAT(result.err, testing::Not(HasSubstr("\r"))) << "progress is for terminals";
    const Audit recorded = audit("out");
    EXPECT_EQ(recorded.kept, written);
    EXPECT_FALSE(recorded.is_damaged);
  }
  EXPECT_EQ(audit("out.old").kept, 1000U);
}

TEST_F(Recorder, EndsWithTheApplicationAlsoIfThatHasEndedAlready) {
  std::optional<Process> recorder;
  {
    const Tracer tracer{{.name = "app", .enable = "all", .shm_id = 4}};
    ASSERT_TRUE(recorder.emplace(command({"-s", "app", "-i", "4"})).prints("recording"));
    write_checked_range(0, 10);
  }
  EXPECT_EQ(recorder->wait().status, 0);
  EXPECT_EQ(audit("out").kept, 10U);
  const Result late = run(command({"-q", "-i", "4"}));
  EXPECT_EQ(late.err, "");
  EXPECT_EQ(tool({"-f", "out"}).out, tool({"-i", "4"}).out);
  EXPECT_EQ(tool_json({"info", "-f", "out"})["state"], "exited");
}

TEST_F(Recorder, PausedAndOverrunCountsExactlyAndNoAgeSpansTheLoss) {
  const Tracer tracer{{.enable = "all", .ring_size = 16 << 10}};
  Process recorder(command());
  std::uint64_t serial = 0;
  // Eight addresses are always in flight, and each is reused as soon as it completes.
  const auto run_ios = [&](std::uint64_t count) {
    for (; count > 0; --count, ++serial) {
      if (serial >= 8) SHMTRACE(io_done, {.object = serial % 8}, serial - 8);
      SHMTRACE(io_start, {.object = serial % 8}, serial);
    }
  };
  run_ios(50);
  for (int pause = 0; pause < 3; ++pause) {
    ASSERT_TRUE(reaches(2 * serial - 8));
    recorder.pause();
    run_ios(5003);
    recorder.signal(SIGCONT);
  }
  const Result result = recorder.stop(SIGINT);
  EXPECT_THAT(result.err, HasSubstr("events were lost"));

  const Json thread = tool_json({"info", "-f", "out"})["threads"].at(0);
  EXPECT_EQ(thread["kept"].get<std::uint64_t>() + thread["lost"].get<std::uint64_t>(),
            2 * serial - 8);
  std::map<std::string, Json> serial_of;
  int losses = 0;
  int aged = 0;
  for (const Json& event : tool_jsonl({"-f", "out"})) {
    if (event.contains("lost")) {
      ++losses;
      serial_of.clear();
    } else if (event["name"] == "IO_START") {
      serial_of[event["id"]] = event["args"]["serial"];
    } else if (event.contains("age_ns")) {
      ++aged;
      EXPECT_EQ(serial_of[event["id"]], event["args"]["serial"]);
    }
  }
  EXPECT_EQ(losses, 3);
  EXPECT_GT(aged, 500);
}

TEST_F(Recorder, KilledLeavesAllThatItHadFlushed) {
  const Tracer tracer{{.enable = "all"}};
  Process recorder(command());
  write_checked_range(0, 5);  // Too few to fill a block or a chunk.
  ASSERT_TRUE(reaches(5));
  EXPECT_THAT(tool({"-f", "out"}).err, HasSubstr("still being recorded"));
  EXPECT_THAT(run(command()).err, HasSubstr("another recorder is writing out"));
  recorder.stop(SIGKILL);
  EXPECT_EQ(tool_jsonl({"-f", "out"}, 3).size(), 5U);
}

TEST_F(Recorder, FullDiskIsReportedAndWhatCameBeforeReads) {
  const Tracer tracer{{.enable = "all", .ring_size = 16 << 20}};
  write_checked_range(0, 100'000);
  const Result limited = shell("ulimit -f 300; shmtrace_record -f out");
  EXPECT_EQ(limited.status, 1);
  EXPECT_THAT(limited.err, HasSubstr("cannot write out: File too large"));
  const Audit recorded = audit("out");
  EXPECT_GT(recorded.kept, 5000U);
  EXPECT_EQ(recorded.torn + recorded.misplaced, 0U);
  const Result full = shell("shmtrace_record -f /dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("No space left on device"));
}

TEST_F(Recorder, TruncatedSegmentIsReportedAndTheRecordingStaysValid) {
  Process application([] {
    const Tracer tracer{{.name = "app", .enable = "all", .shm_id = 1}};
    write_checked_range(0, 500);
    return std::getchar();
  });
  Process recorder(command({"--wait", "-s", "app"}));
  ASSERT_TRUE(reaches(500));
  std::filesystem::resize_file(segments() + "/app_trace.1", 100);
  const Result result = recorder.wait();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("was truncated"));
  EXPECT_EQ(tool_jsonl({"-f", "out"}).size(), 500U);
}

TEST_F(Recorder, SecondSignalEndsItThoughNobodyReadsItsPipe) {
  const Tracer tracer{{.enable = "all", .ring_size = 16 << 20}};
  write_checked_range(0, 100'000);
  ASSERT_EQ(mkfifo("out", 0600), 0);
  const File pipe = File::open("out", O_RDWR);
  Process recorder(command());
  ASSERT_TRUE(wait_until([&] {
    pollfd room{pipe.fd(), POLLOUT, 0};
    return poll(&room, 1, 0) == 0;
  }));
  recorder.signal(SIGINT);
  const Result result = recorder.stop(SIGTERM);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("which nobody reads"));
}

TEST_F(Recorder, MarksAreStoredAsTyped) {
  const Tracer tracer{{.enable = "all"}};
  const std::vector<std::string> texts = {"[1,2]", "[a b]", "[[aabb]]", "[]", "{}", "%%", "++"};
  for (const std::string& text : texts) ASSERT_EQ(tool({"mark", text}).status, 0) << text;
  std::vector<std::string> stored;
  for (const Json& mark : named(tool_jsonl({}), "MARK")) stored.push_back(mark["text"]);
  EXPECT_EQ(stored, texts);
}

TEST_F(Recorder, RefusesToWriteOverASegment) {
  const Tracer tracer{{.enable = "all"}};
  write_checked(0);
  std::filesystem::create_symlink(tracer.path(), "link");
  for (const std::string& target : {tracer.path(), std::string("link")}) {
    const Result result = run({program("shmtrace_record"), "-f", target});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("is a segment"));
  }
  EXPECT_EQ(audit(tracer.path()).kept, 1U);
}

TEST_F(Recorder, SleepsBesideAnIdleApplicationAndKeepsOffItsCore) {
  cpu_set_t all{};
  sched_getaffinity(0, sizeof all, &all);
  const Tracer tracer{{.enable = "all"}};
  int polling_cpu = 0;
  std::jthread([&] {
    cpu_set_t own{};
    CPU_SET(polling_cpu = sched_getcpu(), &own);
    sched_setaffinity(0, sizeof own, &own);
    write_checked(0);
  }).join();
  Process recorder(command());
  EXPECT_TRUE(wait_until([&] {
    cpu_set_t allowed{};
    sched_getaffinity(recorder.pid(), sizeof allowed, &allowed);
    return CPU_COUNT(&all) == 1 || CPU_ISSET(polling_cpu, &allowed) == 0;
  }));
  // A recorder that spun would never give up its core of its own accord.
  EXPECT_TRUE(wait_until([&] {
    return std::stoi(shell("awk '/^voluntary/ { print $2 }' /proc/" +
                           std::to_string(recorder.pid()) + "/status")
                         .out) > 50;
  }));
}

TEST_F(Recorder, EmptyRecordingDecodesWithAWarning) {
  const Tracer tracer;
  ASSERT_TRUE(attach_thread(6));
  const Result recorded = run(command({"-q", "-t", "0.01"}));
  EXPECT_EQ(recorded.status, 0);
  EXPECT_THAT(recorded.err, HasSubstr("holds no events"));
  const Result dump = tool({"-f", "out"});
  EXPECT_EQ(dump.status, 0);
  EXPECT_THAT(dump.err, HasSubstr("holds no events; enable some"));
  EXPECT_EQ(tool_json({"-f", "out"}).at("entries").size(), 0U);
  EXPECT_EQ(tool_json({"info", "-f", "out"})["threads"].at(0)["lcore"], 6);
}

TEST_F(Recorder, KeepsEveryGenerationOfThreadsAndOwners) {
  const Tracer tracer{{.enable = "all", .ring_size = 16 << 10, .max_threads = 1, .max_owners = 1}};
  Process recorder(command());
  for (std::uint64_t generation = 0; generation < 6; ++generation) {
    std::jthread([generation] {
      const Owner owner{kDisk, "disk " + std::to_string(generation)};
      pthread_setname_np(pthread_self(), ("thread " + std::to_string(generation)).c_str());
      SHMTRACE(io_start, {.owner = owner}, generation);
    }).join();
    ASSERT_TRUE(reaches(generation + 1));
  }
  ASSERT_EQ(recorder.stop(SIGINT).status, 0);
  const std::vector<Json> events = tool_jsonl({"-f", "out"});
  ASSERT_EQ(events.size(), 6U);
  for (const Json& event : events) {
    EXPECT_EQ(event["owner"], "disk " + event["args"]["serial"].dump());
    EXPECT_EQ(event["thread"], "thread " + event["args"]["serial"].dump());
  }
}

TEST_F(Recorder, MaxSizeKeepsTheNewestEventsOfALongRun) {
  const Tracer tracer{{.enable = "all", .ring_size = 32 << 20}};
  write_checked_range(0, 200'000);
  const Result result = run(command({"--max-size", "256k", "-t", "1ms"}));
  EXPECT_THAT(result.err, HasSubstr("only the newest"));
  EXPECT_LE(std::filesystem::file_size("out"), 256U << 10);
  const Audit recorded = audit("out");
  EXPECT_EQ(recorded.written(), 200'000U);
  EXPECT_EQ(recorded.losses, 1U);
  EXPECT_EQ(recorded.torn + recorded.misplaced, 0U);
}

TEST_F(Recorder, RunsACommandThroughAWrapperAndReturnsItsStatus) {
  const Tracer bystander{{.enable = "all"}};
  const Result result =
      run(command({"-e", "life,lfie", "--", "sh", "-c", program("static_lifetimes") + "; exit 7"}));
  EXPECT_EQ(result.status, 7);
  EXPECT_THAT(result.err, HasSubstr("\"lfie\"; did you mean \"life\""));
  EXPECT_EQ(named(tool_jsonl({"-f", "out"}), "MOMENT").size(), 2U);

  const Result untraced = run(command({"--", "true"}));
  EXPECT_EQ(untraced.status, 1);
  EXPECT_THAT(untraced.err, HasSubstr("created no segment"));
  EXPECT_THAT(run(command({"--", "./missing"})).err, HasSubstr("cannot run ./missing"));
  EXPECT_FALSE(std::filesystem::exists("out.old"))
      << "a run that recorded nothing replaced nothing";
}

TEST_F(Recorder, ShowsProgressOnATerminal) {
  SKIP_WITHOUT_COMMAND("script");
  const Tracer tracer{{.enable = "all"}};
  write_checked_range(0, 42);
  EXPECT_THAT(shell("script -qec 'shmtrace_record -t 0.3 -f out' /dev/null").out,
              ContainsRegex("[0-9]+ s, 42 events, 0 lost"));
}

TEST_F(Recorder, WrongUsageAndUnknownProcessesAreNamed) {
  const std::vector<std::tuple<Command, int, std::string>> cases = {
      {{"-p", "1"}, 1, "no segment of process 1"},
      {{"-p", "x"}, 2, "\"x\" is not a whole number"},
      {{"-t", "soon"}, 2, "\"soon\" is not a duration"},
      {{"--max-size", "1k"}, 2, "at least 64 KiB"},
      {{"--wiat"}, 2, "did you mean \"--wait\""},
      {{"-e", "all"}, 2, "-e is for -- COMMAND"},
      {{"-e", "a,,b", "--", "true"}, 2, "lacks a name"},
      {{"-s", "app", "--", "true"}, 2, "leave them out"}};
  for (const auto& [words, status, message] : cases) {
    const Result result = run(command(words));
    EXPECT_EQ(result.status, status) << result;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_THAT(shell("shmtrace_record -f missing/out --wait").err,
              HasSubstr("cannot create missing/out"));
  EXPECT_TRUE(std::filesystem::is_empty("."));
}

}  // namespace
}  // namespace shmtrace::test
