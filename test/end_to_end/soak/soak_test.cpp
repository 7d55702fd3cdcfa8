// Kills and pauses writers, recorders and controllers at random, and checks every trace that is
// left. scripts/soak.sh runs it for longer, through $SHMTRACE_SOAK_FAULTS and $SHMTRACE_SOAK_SEED.
#include <sys/mman.h>
#include <shmtrace/shmtrace.hpp>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <map>
#include <random>
#include <thread>

#include "base/clock.hpp"
#include "base/strings.hpp"
#include "support/checked/checked_events.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

constexpr std::uint32_t kWriters = 2;

/// The events that each thread has finished, in memory that outlives it.
using Finished = std::array<std::atomic<std::uint64_t>, kWriters>;

int write_for_ever(Finished& finished) {
  const Tracer tracer{{.name = "soak", .enable = "all", .ring_size = 64 << 10}};
  std::vector<std::jthread> threads;
  for (std::uint32_t lcore = 0; lcore < kWriters; ++lcore) {
    threads.emplace_back([&finished, lcore] {
      if (!attach_thread(lcore)) std::abort();
      for (std::uint64_t sequence = 0;; finished[lcore] = ++sequence) {
        write_checked(sequence);
        if (sequence % 512 == 511) sleep_ns(100'000);  // So that a recorder can keep up at times.
      }
    });
  }
  return 0;
}

std::uint64_t setting(const char* name, std::uint64_t fallback) {
  return parse_unsigned(environment(name).value_or("")).value_or(fallback);
}

class Soak : public Sandbox {
 protected:
  ~Soak() override { munmap(&finished_, sizeof finished_); }

  /// The life of one application, which ends with its kill.
  void run_round() {
    for (auto& count : finished_) count = 0;
    Process writer([this] { return write_for_ever(finished_); });
    ASSERT_TRUE(wait_until([this] { return finished_[0] != 0 && finished_[1] != 0; }));
    start_recorder();
    for (std::uint64_t left = below(12); left != 0; --left) inject_fault(writer);
    nap(2'000'000);
    ASSERT_EQ(writer.stop(SIGKILL).status, 128 + SIGKILL) << "the application ended by itself";
    count("writer kills");
    const Result recorded = recorder_->wait();
    ASSERT_EQ(recorded.status, 0) << recorded;

    const std::string segment = std::filesystem::directory_iterator(segments())->path();
    const std::uint64_t written = check(segment, true).written();
    EXPECT_EQ(check(recordings_.back(), true).written(), written);
    recordings_.pop_back();
    for (const std::string& cut_short : std::exchange(recordings_, {})) check(cut_short, false);
    ASSERT_EQ(shell("rm *.trace && shmtrace clean").status, 0);
  }

  [[nodiscard]] std::uint64_t faults() const noexcept { return faults_; }
  void print_totals() const {
    for (const auto& [what, number] : totals_) std::cout << number << ' ' << what << '\n';
  }

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  void nap(std::uint64_t most_ns) { sleep_ns(below(most_ns)); }
  void count(const std::string& fault) {
    ++totals_[fault];
    ++faults_;
  }

  void start_recorder() {
    const std::string& path = recordings_.emplace_back(std::to_string(faults_) + ".trace");
    recorder_.emplace(Command{program("shmtrace_record"), "-q", "-s", "soak", "-f", path});
    ASSERT_TRUE(
        wait_until([&] { return std::filesystem::exists(path) && !read_file(path).empty(); }));
  }

  void pause_for_a_while(const Process& process) {
    process.pause();
    nap(10'000'000);
    process.signal(SIGCONT);
  }

  /// None of these holds an event back, so each thread's numbers stay consecutive.
  Command harmless_command() {
    const std::string tool = program("shmtrace");
    const std::array<Command, 5> commands = {{
        {tool, "mark", "still here"},
        {tool, "enable", "all"},
        {tool, "filter", "checked", "size > 0 || text ~ \"*\""},
        {tool, "filter", "checked", "0"},
        {tool, "trigger", "checked", "traceoff if size == 0"},
    }};
    return commands[below(commands.size())];
  }

  /// Counts only those that it hits while they run.
  void disturb_controller(bool kills) {
    Process controller(harmless_command());
    nap(8'000'000);
    if (kills) {
      if (controller.stop(SIGKILL).status == 128 + SIGKILL) count("controller kills");
      return;
    }
    pause_for_a_while(controller);
    const Result result = controller.wait();
    EXPECT_EQ(result.status, 0) << result;
    count("controller pauses");
  }

  void inject_fault(const Process& writer) {
    nap(20'000'000);
    switch (below(5)) {
      case 0:
        pause_for_a_while(writer);
        return count("writer pauses");
      case 1:
        pause_for_a_while(*recorder_);
        return count("recorder pauses");
      case 2:
        EXPECT_EQ(recorder_->stop(SIGKILL).status, 128 + SIGKILL);
        count("recorder kills");
        return start_recorder();
      default:
        return disturb_controller(below(2) == 0);
    }
  }

  Audit check(const std::string& path, bool is_complete) {
    SCOPED_TRACE(path);
    const Audit found = audit(path);
    const std::uint64_t finished = finished_[0] + finished_[1];
    EXPECT_EQ(found.torn, 0U);
    EXPECT_EQ(found.misplaced, 0U);
    // A kill may fall between an event and its count.
    EXPECT_LE(found.written(), finished + kWriters);
    if (is_complete) {
      EXPECT_GE(found.written(), finished);
      EXPECT_FALSE(found.is_damaged);
    }
    totals_["events checked"] += found.kept;
    totals_["losses checked"] += found.losses;
    return found;
  }

  Finished& finished_ = *new (mmap(nullptr, sizeof(Finished), PROT_READ | PROT_WRITE,
                                   MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Finished{};
  std::mt19937_64 random_{setting("SHMTRACE_SOAK_SEED", 1)};
  std::optional<Process> recorder_;
  std::vector<std::string> recordings_;
  std::map<std::string, std::uint64_t> totals_;
  std::uint64_t faults_ = 0;
};

TEST_F(Soak, KillsAndPausesTearAndMiscountNothing) {
  while (faults() < setting("SHMTRACE_SOAK_FAULTS", 50) && !HasFailure()) run_round();
  print_totals();
}

}  // namespace
}  // namespace shmtrace::test
