// Times `shmtrace --follow` on this process: from an event to its line, and at rest.
// Usage: follow_delay PATH_OF_SHMTRACE [SAMPLES]      It takes a quarter of a second for each
// of 50.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <shmtrace/shmtrace.hpp>
#include <thread>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/file.hpp"

namespace shmtrace {
namespace {

constexpr unsigned kThreads = 16;
constexpr Group probes{"probes", 0};
Tracepoint rare{probes, "RARE"};
Tracepoint frequent{probes, "FREQUENT"};

class Follower {
 public:
  Follower(const char* tool, const std::string& segment) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot create a pipe");
    output_ = Descriptor(ends[0]);
    const Descriptor writing(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, writing.get(), STDOUT_FILENO);
    const char* words[] = {tool,   "--follow", "--jsonl",       "-e",
                           "RARE", "-f",       segment.c_str(), nullptr};
    const int error =
        posix_spawn(&pid_, tool, &actions, nullptr, const_cast<char**>(words), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw system_error(std::string("cannot run ") + tool, error);
  }
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() {
    kill(pid_, SIGINT);
    waitpid(pid_, nullptr, 0);
  }

  void await_event() const {
    for (std::string text; text.find("\"RARE\"") == std::string::npos;) {
      std::array<char, 4096> piece{};
      const ssize_t bytes = read(output_.get(), piece.data(), piece.size());
      if (bytes <= 0) throw Error("the follower has ended");
      text.append(piece.data(), static_cast<std::size_t>(bytes));
    }
  }

  [[nodiscard]] std::uint64_t cpu_ns() const {
    clockid_t clock{};
    if (const int error = clock_getcpuclockid(pid_, &clock)) throw system_error("no clock", error);
    return system_ns(clock);
  }

 private:
  pid_t pid_ = 0;
  Descriptor output_;
};

void print_delays(const char* label, const Follower& follower, std::size_t samples) {
  std::vector<double> delays;
  for (std::size_t i = 0; i < samples; ++i) {
    sleep_ns(50'000'000 + 50'000'000 * i / samples);  // So that no phase of its naps is favoured.
    const std::uint64_t start = system_ns();
    SHMTRACE(rare);
    follower.await_event();
    delays.push_back(static_cast<double>(system_ns() - start) / 1e6);
  }
  std::printf("%-46s mean %.2f ms, longest %.1f ms\n", label,
              std::reduce(delays.begin(), delays.end()) / static_cast<double>(samples),
              std::ranges::max(delays));
}

void measure(const char* tool, std::size_t samples) {
  const Tracer tracer{{.enable = "all", .ring_size = 1 << 20}};
  if (!tracer) throw Error(tracer.error());
  attach_thread(0);
  std::vector<std::jthread> idle;
  for (unsigned lcore = 1; lcore < kThreads; ++lcore) {
    idle.emplace_back([lcore](const std::stop_token& stop) {
      attach_thread(lcore);
      SHMTRACE(frequent);
      while (!stop.stop_requested()) sleep_ns(200'000'000);
    });
  }
  const Follower follower(tool, tracer.path());
  SHMTRACE(rare);
  follower.await_event();
  print_delays("delay, with all threads idle:", follower, samples);

  const std::uint64_t start = system_ns();
  const std::uint64_t cpu_start = follower.cpu_ns();
  sleep_ns(samples * kNsPerSecond / 10);
  std::printf("processor time at rest, with %u rings:         %.3f%% of a core\n", kThreads,
              100.0 * static_cast<double>(follower.cpu_ns() - cpu_start) /
                  static_cast<double>(system_ns() - start));

  const std::jthread busy([](const std::stop_token& stop) {
    for (attach_thread(kThreads); !stop.stop_requested(); sleep_ns(1'000'000)) {
      for (int event = 0; event < 1000; ++event) SHMTRACE(frequent);
    }
  });
  print_delays("delay, beside 1,000 events each millisecond:", follower, samples);
}

}  // namespace
}  // namespace shmtrace

int main(int argc, char** argv) {
  try {
    const std::size_t samples = argc == 3 ? std::strtoull(argv[2], nullptr, 10) : 50;
    if (argc < 2 || argc > 3 || samples == 0)
      throw shmtrace::Error("usage: follow_delay PATH_OF_SHMTRACE [SAMPLES]");
    shmtrace::measure(argv[1], samples);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "follow_delay: %s\n", error.what());
    return 1;
  }
}
