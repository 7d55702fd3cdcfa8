// The segment's file: its name, its space and its liveness.
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <csignal>
#include <filesystem>
#include <latch>
#include <thread>

#include "support/checked/checked_events.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

constexpr uid_t kNobody = 65534;

class SegmentFile : public Sandbox {
 protected:
  ~SegmentFile() override { umount2(segments().c_str(), MNT_DETACH); }

  /// A file system of that size under $SHMTRACE_DIR, which only this process and its children see.
  [[nodiscard]] bool limit_space(const std::string& size) const {
    return unshare(CLONE_NEWNS) == 0 &&
           mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           mount("tmpfs", segments().c_str(), "tmpfs", 0, ("size=" + size).c_str()) == 0;
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (const auto& entry : fs::directory_iterator(segments()))
      found.push_back(entry.path().filename());
    return found;
  }

  /// Traces `events` events, says so, and stays until its input ends.
  static int serve(const Options& options, std::uint64_t events) {
    const Tracer tracer{options};
    write_checked_range(0, events);
    std::puts("ready");
    static_cast<void>(std::fflush(stdout));
    return std::getchar() == EOF && tracer ? 0 : 1;
  }
};

#define SKIP_UNLESS(condition) \
  if (!(condition)) GTEST_SKIP() << "needs the rights of root: " #condition

TEST_F(SegmentFile, DefaultsTraceSixteenThreadsInAContainersShm) {
  SKIP_UNLESS(limit_space("64m"));
  const Tracer tracer{{.enable = "all"}};
  ASSERT_TRUE(tracer) << tracer.error();
  std::latch all_attached(16);
  {
    std::vector<std::jthread> threads;
    for (unsigned lcore = 0; lcore < 16; ++lcore) {
      threads.emplace_back([&, lcore] {
        EXPECT_TRUE(attach_thread(lcore));
        all_attached.arrive_and_wait();
        write_checked_range(0, 100);
      });
    }
  }
  EXPECT_EQ(audit(tracer.path()).kept, 1600U);
}

TEST_F(SegmentFile, RequestThatCannotFitNamesTheBytesNeededAndFree) {
  SKIP_UNLESS(limit_space("64m"));
  const Tracer tracer{{.name = "big", .enable = "all", .ring_size = 128 << 20}};
  EXPECT_FALSE(tracer);
  EXPECT_THAT(tracer.error(), ContainsRegex("for \"big\".*13[0-9]{7} bytes needed, 67108864 free"));
  write_checked(0);
  EXPECT_THAT(names(), testing::IsEmpty());
}

TEST_F(SegmentFile, ThreadThatFindsShmFullHasItsDropsCountedAndShown) {
  SKIP_UNLESS(limit_space("16m"));
  const Tracer tracer{{.enable = "all", .ring_size = 1 << 20}};
  write_checked_range(0, 10);
  ASSERT_NE(shell("cat /dev/zero > $SHMTRACE_DIR/filler").status, 0);
  std::jthread([] {
    EXPECT_THAT(attach_thread(5).error(), HasSubstr("No space left on device"));
    write_checked_range(0, 1000);
  }).join();
  write_checked_range(10, 100'000);  // Every page of the first ring was reserved.

  const Json threads = tool_json({"info"})["threads"];
  EXPECT_EQ(threads.at(0)["lcore"], 5);
  EXPECT_EQ(threads[0]["lost"], 1000);
  EXPECT_EQ(threads.at(1)["written"], 100'010);
  const Result dump = tool({"-c", "5"});
  EXPECT_THAT(dump.out, HasSubstr(" 5: [LOST 1000 EVENTS]"));
  EXPECT_THAT(dump.err, HasSubstr("lcore 5 got no ring"));
}

TEST_F(SegmentFile, FileSizeLimitDropsEventsInsteadOfKilling) {
  const Result result = Process([] {
                          const rlimit limit{8 << 20, 8 << 20};
                          setrlimit(RLIMIT_FSIZE, &limit);
                          return serve({.enable = "all", .ring_size = 16 << 20}, 7);
                        }).wait();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(sum_of(tool_json({"info"})["threads"], "lost"), 7U);
}

TEST_F(SegmentFile, SparseLcoresTakeOneRingEach) {
  const Tracer tracer{{.enable = "all", .ring_size = 1 << 20}};
  const auto empty_size = fs::file_size(tracer.path());
  for (const unsigned lcore : {1023, 0, 129}) {
    std::jthread([lcore] {
      EXPECT_TRUE(attach_thread(lcore));
      write_checked(0);
    }).join();
  }
  std::vector<int> lcores;
  for (const Json& event : tool_jsonl({})) lcores.push_back(event["lcore"]);
  EXPECT_THAT(lcores, ElementsAre(1023, 0, 129));
  EXPECT_EQ(fs::file_size(tracer.path()) - empty_size, 3U << 20);
  EXPECT_THAT(attach_thread(4096).error(), HasSubstr("not below 4096"));
}

TEST_F(SegmentFile, SymbolicLinkOfTheSameNameIsNeitherUsedNorChanged) {
  write_file("victim", "precious");
  fs::create_symlink(fs::absolute("victim"), segments() + "/app_trace.3");
  const Tracer tracer{{.name = "app", .enable = "all", .shm_id = 3}};
  write_checked(0);
  EXPECT_EQ(read_file("victim"), "precious");
  EXPECT_TRUE(fs::is_symlink(segments() + "/app_trace.3"));
  EXPECT_EQ(tool_jsonl({"-s", "app", "-i", "3"}).size(), 1U);
}

TEST_F(SegmentFile, AnotherUsersSegmentOfTheSameNameIsNeitherUsedNorChanged) {
  const Options options{.name = "app", .enable = "all", .shm_id = 3};
  const std::string theirs = Tracer(options).path();
  SKIP_UNLESS(chown(theirs.c_str(), kNobody, kNobody) == 0);
  const std::string before = read_file(theirs);
  const Tracer tracer{options};
  write_checked(0);
  EXPECT_EQ(tracer.path(), theirs + "-2");
  EXPECT_TRUE(read_file(theirs) == before);
}

TEST_F(SegmentFile, TwoContainersThatAreBothProcessOneGetSeparateFiles) {
  const auto container = [](std::uint64_t events) {
    return [events] {
      if (unshare(CLONE_NEWPID) != 0) return std::puts("ready");
      if (fork() == 0) _exit(serve({.name = "app", .enable = "all"}, events));
      int status = 0;
      wait(&status);
      return status;
    };
  };
  Process first(container(3));
  ASSERT_TRUE(first.prints("ready"));
  SKIP_UNLESS(!names().empty());
  Process second(container(5));
  ASSERT_TRUE(second.prints("ready"));

  EXPECT_EQ(audit(segments() + "/app_trace.pid1").kept, 3U);
  EXPECT_EQ(audit(segments() + "/app_trace.pid1-2").kept, 5U);
  const Result ambiguous = tool({"-p", "1"});
  EXPECT_EQ(ambiguous.status, 1);
  EXPECT_THAT(ambiguous.err, HasSubstr("2 segments of process 1 are live"));
  EXPECT_EQ(tool({"clean"}).out, "");
  ASSERT_EQ(second.wait().status, 0);
  EXPECT_EQ(tool_jsonl({"-p", "1"}).size(), 3U);
}

TEST_F(SegmentFile, DeadNamesakesAreKeptUnderRisingSuffixes) {
  for (std::uint64_t events = 1; events <= 4; ++events) {
    const Tracer tracer{{.name = "app", .enable = "all", .shm_id = 1}};
    write_checked_range(0, events);
    if (events == 3) fs::remove(tracer.path() + ".1");
  }
  EXPECT_THAT(names(), UnorderedElementsAre("app_trace.1", "app_trace.1.2", "app_trace.1.3"));
  EXPECT_EQ(audit(segments() + "/app_trace.1.3").kept, 3U);
  EXPECT_EQ(tool_jsonl({"-s", "app"}).size(), 4U);
}

TEST_F(SegmentFile, KeepDeadRemovesOnlyTheOldestOfItsName) {
  ASSERT_TRUE(Tracer({.name = "other", .shm_id = 1}));
  for (int id = 1; id <= 3; ++id) ASSERT_TRUE(Tracer({.name = "app", .shm_id = id}));
  const Tracer tracer{{.name = "app", .shm_id = 4, .keep_dead = 1}};
  EXPECT_THAT(names(), UnorderedElementsAre("other_trace.1", "app_trace.3", "app_trace.4"));
}

TEST_F(SegmentFile, AwkwardNamesWorkOrAreRefusedClearly) {
  EXPECT_THAT(Tracer({.name = ""}).path(), HasSubstr("/runtime_test_trace.pid"));
  EXPECT_THAT(Tracer({.name = std::string(300, 'x')}).error(), HasSubstr("1 to 127 bytes"));
  EXPECT_THAT(Tracer({.name = "../up"}).error(), HasSubstr("no slash"));
  const Tracer tracer{{.name = "two words_trace.7", .enable = "all"}};
  write_checked(0);
  EXPECT_EQ(tool_jsonl({"-s", "two words_trace.7"}).size(), 1U);
}

TEST_F(SegmentFile, ListTellsRunningExitedAndCrashedAndCleanSparesTheRunning) {
  Process running([] { return serve({.name = "a", .enable = "all"}, 1); });
  ASSERT_TRUE(running.prints("ready"));
  ASSERT_EQ(Process([] { return serve({.name = "b", .enable = "all"}, 1); }).wait().status, 0);
  Process crashing([] { return serve({.name = "c", .enable = "all"}, 1); });
  ASSERT_TRUE(crashing.prints("ready"));
  crashing.stop(SIGKILL);
  write_file(segments() + "/stranger_trace.1", "not ours");

  std::vector<std::string> states;
  const Json listed = tool_json({"list"});
  for (const Json& segment : listed["segments"]) states.push_back(segment["state"]);
  EXPECT_THAT(states, ElementsAre("running", "exited", "dead"));
  fs::copy_file(listed["segments"][0]["path"], "copy");
  EXPECT_EQ(tool_json({"info", "-f", "copy"})["state"], "unknown");
  EXPECT_EQ(tool({"clean"}).lines().size(), 2U);
  EXPECT_THAT(names(), UnorderedElementsAre("a_trace.pid" + std::to_string(running.pid()),
                                            "stranger_trace.1"));
}

#if defined(__x86_64__)
TEST_F(SegmentFile, ClockIsNotATscThatTheKernelHasRejected) {
  SKIP_UNLESS(limit_space("64m"));  // The mount below is then private as well.
  fs::create_directory("clocks");
  SKIP_UNLESS(mount("clocks", "/sys/devices/system/clocksource/clocksource0", nullptr, MS_BIND,
                    nullptr) == 0);
  const auto clock_with = [](const std::string& available, const std::string& setting = "") {
    write_file("clocks/available_clocksource", available + " \n");
    write_file("clocks/current_clocksource", available.substr(0, available.find(' ')) + "\n");
    EXPECT_EQ(run({program("static_lifetimes")}, {"SHMTRACE_CLOCK=" + setting}).status, 0);
    std::string clock = tool_json({"info"})["clock"];
    EXPECT_EQ(tool({"clean"}).status, 0);
    return clock;
  };
  EXPECT_EQ(clock_with("tsc hpet acpi_pm"), "x86-tsc");
  EXPECT_EQ(clock_with("hpet acpi_pm"), "monotonic");
  EXPECT_EQ(clock_with("hpet refined-jiffies jiffies tsc"), "monotonic");
  EXPECT_EQ(clock_with("hpet acpi_pm", "counter"), "x86-tsc");
  umount2("/sys/devices/system/clocksource/clocksource0", MNT_DETACH);
}
#endif

TEST_F(SegmentFile, ReaderInTheGroupDumpsAndRecordsButCannotSteer) {
  SKIP_UNLESS(geteuid() == 0);
  const Tracer tracer{{.enable = "all", .group = "4242"}};
  write_checked_range(0, 3);
  fs::permissions(".", fs::perms::all);
  const auto as_member = [](gid_t group, const std::string& name, Command words) {
    // By descriptor, since the build directory may be closed to other users.
    const File executable = File::open(program(name));
    words.insert(words.begin(),
                 {"setpriv", "--reuid=65534", "--regid=" + std::to_string(group), "--clear-groups",
                  "/proc/self/fd/" + std::to_string(executable.fd())});
    fcntl(executable.fd(), F_SETFD, 0);
    return run(words, {"ASAN_OPTIONS=detect_leaks=0"});
  };
  EXPECT_EQ(as_member(4242, "shmtrace", {"--jsonl"}).lines().size(), 3U);
  EXPECT_EQ(as_member(4242, "shmtrace_record", {"-t", "1ms", "-f", "out"}).status, 0);
  EXPECT_EQ(audit("out").kept, 3U);
  const Result steered = as_member(4242, "shmtrace", {"off"});
  EXPECT_EQ(steered.status, 1);
  EXPECT_THAT(steered.err, HasSubstr("needs write access"));
  EXPECT_THAT(as_member(4243, "shmtrace", {}).err, HasSubstr("Permission denied"));
}

}  // namespace
}  // namespace shmtrace::test
