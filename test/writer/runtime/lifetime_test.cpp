// Threads, plugins, forks and signals come and go around the tracer.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <thread>

#include "support/checked/checked_events.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Group kGroup{"life", 1};
constexpr ObjectType kJob{"job", 'j'};
constexpr OwnerType kDisk{"disk", 'b'};
Tracepoint job_new{kGroup, "TASK_NEW", begins(kJob)};
Tracepoint job_step{kGroup, "JOB_STEP", step(kJob), arg<std::string_view>("text")};
Tracepoint job_done{kGroup, "TASK_DONE", ends(kJob)};

using Lifetime = Sandbox;
using ConcurrentLifetime = Sandbox;

void use_plugin(int round) {
  void* plugin = dlopen(program("test_plugin.so").c_str(), RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  reinterpret_cast<void (*)(int)>(dlsym(plugin, "run_plugin"))(round);
  dlclose(plugin);
}

TEST_F(Lifetime, AllEnabledFromOutsideCoversAPluginThatRegistersLater) {
  const Tracer tracer;
  ASSERT_EQ(tool({"enable", "all"}).status, 0);
  use_plugin(7);
  EXPECT_EQ(named(tool_jsonl({}), "PLUGIN_WORK").at(0)["args"]["round"], 7);
}

TEST_F(Lifetime, PluginLoadedAThousandTimesKeepsItsIdsAndAllItsEvents) {
  const Tracer tracer{{.enable = "plugin"}};
  const std::size_t before = tool_json({})["tpoints"].size();
  for (int round = 0; round < 1000; ++round) use_plugin(round);
  ASSERT_EQ(dlopen(program("test_plugin.so").c_str(), RTLD_NOW | RTLD_NOLOAD), nullptr);
  const Json document = tool_json({});
  EXPECT_EQ(document["tpoints"].size(), before + 2);
  ASSERT_EQ(document["entries"].size(), 2000U);
  EXPECT_EQ(document["entries"][0]["args"][0], 0);
}

TEST_F(Lifetime, ForkedChildWritesItsOwnSegmentWithWhatItInherited) {
  const Tracer tracer{{.name = "app", .enable = "life"}};
  const Owner disk{kDisk, "Nvme0n1"};
  ASSERT_TRUE(attach_thread(3));
  ASSERT_TRUE(disable("TASK_DONE"));
  SHMTRACE(job_new, {.object = 1});
  ASSERT_EQ(Process([] { return shmtrace_stop(), 0; }).wait().status, 0);
  EXPECT_EQ(tool_json({"list"})["segments"].size(), 1U)
      << "a child without events needs no segment";

  Process child([&] {
    SHMTRACE(job_new, {.owner = disk, .object = 2});
    SHMTRACE(job_done, {.object = 2});
    shmtrace_stop();
    return 0;
  });
  const std::string child_pid = std::to_string(child.pid());
  ASSERT_EQ(child.wait().status, 0);
  SHMTRACE(job_new, {.object = 3});

  const std::vector<Json> of_child = tool_jsonl({"-p", child_pid});
  ASSERT_EQ(of_child.size(), 1U);
  EXPECT_EQ(of_child[0]["owner"], "Nvme0n1");
  EXPECT_EQ(of_child[0]["lcore"], 3);
  EXPECT_EQ(named(tool_jsonl({"-f", tracer.path()}), "TASK_NEW").size(), 2U);
  EXPECT_EQ(tool_json({"info", "-f", tracer.path()})["state"], "running");
}

TEST_F(Lifetime, DaemonIsLiveAndItsParentIsNot) {
  std::array<int, 2> leash{};
  ASSERT_EQ(pipe(leash.data()), 0);
  const Descriptor held(leash[1]);
  Process starter([&] {
    close(leash[1]);
    const Tracer tracer{{.name = "app", .enable = "all"}};
    write_checked(0);
    if (daemon(0, 0) != 0) return 1;
    write_checked_range(0, 2);
    char byte = 0;
    return static_cast<int>(read(leash[0], &byte, 1));
  });
  const std::string parent_pid = std::to_string(starter.pid());
  ASSERT_EQ(starter.wait().status, 0);
  ASSERT_TRUE(wait_until([] { return tool_jsonl({}).size() == 2; }));
  EXPECT_EQ(tool_json({"info"})["state"], "running");
  EXPECT_EQ(tool_json({"list", "-p", parent_pid})["segments"].at(0)["live"], false);
  EXPECT_EQ(tool_jsonl({"-p", parent_pid}).size(), 1U);
}

TEST_F(Lifetime, ClosingEveryDescriptorKeepsTheSegmentLiveAndOtherFilesSafe) {
  Process application([] {
    const Tracer tracer{{.enable = "all"}};
    closefrom(STDERR_FILENO + 1);
    for (int i = 0; i < 32; ++i) open("bystander", O_RDWR | O_CREAT, 0600);
    write_checked_range(0, 5);
    std::puts("ready");
    static_cast<void>(std::fflush(stdout));
    std::getchar();
    shmtrace_stop();
    for (int fd = 0; fd <= STDERR_FILENO + 32; ++fd) {
      if (fcntl(fd, F_GETFD) < 0) return 1;
    }
    return 0;
  });
  ASSERT_TRUE(application.prints("ready"));
  EXPECT_EQ(tool_json({"info"})["state"], "running");
  EXPECT_EQ(tool_jsonl({}).size(), 5U);
  EXPECT_EQ(application.wait().status, 0);
  EXPECT_EQ(read_file("bystander"), "");
}

TEST_F(Lifetime, FileThatTakesTheDescriptorsNumberWhileAThreadAttachesIsNotWritten) {
  write_file("bystander", "");
  ASSERT_EQ(run({program("reused_descriptor")}).status, 0);
  EXPECT_EQ(std::filesystem::file_size("bystander"), 0U);
  EXPECT_EQ(tool_jsonl({}).size(), 1U);
}

TEST_F(Lifetime, StoppingTwiceOrAfterAFailedStartIsHarmless) {
  shmtrace_stop();
  EXPECT_FALSE(Tracer({.name = "a/b"}));
  shmtrace_stop();
  const Tracer tracer{{.enable = "all"}};
  EXPECT_THAT(Tracer().error(), HasSubstr("already"));
  const std::string path = tracer.path();
  write_checked(0);
  shmtrace_stop();
  shmtrace_stop();
  write_checked(1);
  EXPECT_EQ(audit(path).written(), 1U);
}

TEST_F(Lifetime, StaticConstructorsAndDestructorsMayTrace) {
  ASSERT_EQ(run({program("static_lifetimes")}).status, 0);
  std::vector<std::string> moments;
  for (const Json& event : tool_jsonl({})) moments.push_back(event["args"]["when"]);
  EXPECT_THAT(moments, ElementsAre("main", "after the tracepoint"));
}

TEST_F(ConcurrentLifetime, TracerRestartsUnderTracingThreads) {
  std::atomic<std::uint64_t> turns = 0;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 2; ++i) {
    threads.emplace_back([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); turns.fetch_add(1, std::memory_order_relaxed)) {
        write_checked_range(0, 50);
        heartbeat();
        std::this_thread::yield();
      }
    });
  }
  for (int round = 0; round < 30; ++round) {
    std::string path;
    {
      const Tracer tracer{
          {.enable = "all", .ring_size = 64 << 10, .stall_threshold_ns = UINT64_MAX / 8}};
      path = tracer.path();
      const std::uint64_t start = turns;
      ASSERT_TRUE(wait_until([&] { return turns > start + 4; }));
    }
    const Audit result = audit(path);
    EXPECT_GT(result.written(), 0U);
    EXPECT_EQ(result.torn, 0U);
    std::filesystem::remove(path);
  }
}

TEST_F(ConcurrentLifetime, TenThousandShortThreadsAreKeptOrCountedInAFewRings) {
  const Tracer tracer{{.enable = "all", .ring_size = 64 << 10}};
  const auto empty_size = std::filesystem::file_size(tracer.path());
  for (int wave = 0; wave < 2500; ++wave) {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) thread = std::jthread(write_checked_range, 0, 3);
  }
  const Audit result = audit(tracer.path());
  EXPECT_EQ(result.written(), 30'000U);
  EXPECT_GE(result.kept, 16U * 15 * 3);
  EXPECT_EQ(result.torn + result.misplaced, 0U);
  EXPECT_LE(std::filesystem::file_size(tracer.path()) - empty_size, 20U * (64 << 10));
  EXPECT_EQ(sum_of(tool_json({"info"})["threads"], "written"), 30'000U);
}

TEST_F(ConcurrentLifetime, ThreadPastTheLimitIsCountedAndThreadsWithoutAnLcoreAreNamed) {
  const Tracer tracer{{.enable = "all", .max_threads = 1}};
  pthread_setname_np(pthread_self(), "main loop");
  write_checked(0);
  std::jthread(write_checked_range, 0, 9).join();
  const Result dump = tool({});
  EXPECT_THAT(dump.out, HasSubstr("\nmain loop        4096: "));
  EXPECT_THAT(dump.out, HasSubstr("[LOST 9 EVENTS]"));
  EXPECT_THAT(dump.err, HasSubstr("raise max_threads"));
}

TEST_F(Lifetime, FirstLapOfARingTakesNoPageFaults) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the sanitizer's shadow memory faults";
#endif
  const Tracer tracer{{.enable = "all"}};
  ASSERT_TRUE(attach_thread(0));
  write_checked_range(0, 200);  // Brings in the code.
  rusage before{};
  rusage after{};
  getrusage(RUSAGE_THREAD, &before);
  write_checked_range(200, 300'000);
  getrusage(RUSAGE_THREAD, &after);
  EXPECT_LT(after.ru_minflt - before.ru_minflt, 8) << "the ring has thousands of pages";
  EXPECT_GT(audit(tracer.path()).lost, 0U) << "the lap was not completed";
}

char* guarded_page = nullptr;

TEST_F(Lifetime, EventThatInterruptsAnotherIsDroppedCountedAndCutsItsObject) {
  const Tracer tracer{{.enable = "all"}};
  guarded_page = static_cast<char*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(guarded_page, 'x', 20);
  // The string is read in the middle of the tracepoint, so the handler runs exactly there.
  static_cast<void>(std::signal(SIGSEGV, [](int) {
    SHMTRACE(job_done, {.object = 1});
    SHMTRACE(job_new, {.object = 1});
    mprotect(guarded_page, 4096, PROT_READ);
  }));
  SHMTRACE(job_new, {.object = 1});
  mprotect(guarded_page, 4096, PROT_NONE);
  SHMTRACE(job_step, {.object = 1}, std::string_view(guarded_page, 20));
  static_cast<void>(std::signal(SIGSEGV, SIG_DFL));
  EXPECT_EQ(tool_jsonl({}).back()["lost"], 2) << "it shows before any later event does";
  SHMTRACE(job_done, {.object = 1});

  const std::vector<Json> events = tool_jsonl({});
  ASSERT_EQ(events.size(), 4U);
  EXPECT_EQ(events[1]["args"]["text"], std::string(20, 'x'));
  EXPECT_EQ(events[2]["lost"], 2);
  EXPECT_FALSE(events[3].contains("age_ns"));
}

std::atomic<std::uint64_t> handled = 0;

TEST_F(Lifetime, StormOfTracingHandlersCorruptsNothingAndIsCountedExactly) {
  const Tracer tracer{{.enable = "all", .ring_size = 1 << 20}};
  static_cast<void>(std::signal(SIGALRM, [](int) { write_checked(handled++); }));
  ualarm(50, 50);  // The first may well come while the thread attaches.
  std::uint64_t written = 0;
  while (handled < 2000) write_checked(written++);
  static_cast<void>(std::signal(SIGALRM, SIG_IGN));
  ualarm(0, 0);
  const Audit result = audit(tracer.path());
  EXPECT_EQ(result.written(), written + handled);
  EXPECT_EQ(result.torn, 0U);
}

}  // namespace
}  // namespace shmtrace::test
