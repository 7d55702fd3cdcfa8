// The cost of a tracepoint, as a multiple of the floor in the same run.
//
// Repetitions are interleaved, so that a slow moment of the machine falls on every case alike.
// With --recorder=PATH_OF_SHMTRACE_RECORD, one more case runs while that records this process.
#include <benchmark/benchmark.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "traced.hpp"

namespace {

constexpr std::int64_t kEventsPerCall = 100'000;

class RatioReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name == "median")
        medians_[run.run_name.function_name] = run.GetAdjustedRealTime();
    }
  }

  void Finalize() override {
    std::printf("%-22s %8s %10s\n", "case", "ns", "x floor");
    for (const auto& [name, ns] : medians_)
      std::printf("%-22s %8.2f %10.3f\n", name.c_str(), ns, ns / medians_["floor"]);
    if (medians_.contains("enabled_recorded")) {
      std::printf("the recorder slows the writer by %.1f%%\n",
                  100 * (medians_["enabled_recorded"] / medians_["enabled"] - 1));
    }
  }

 private:
  std::map<std::string, double> medians_;
};

/// Stopped except while its case runs.
class Recorder {
 public:
  explicit Recorder(std::string path) {
    std::vector<std::string> words = {std::move(path),          "-q", "-p",
                                      std::to_string(getpid()), "-f", "/dev/null"};
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    if (posix_spawn(&pid_, pointers[0], nullptr, nullptr, pointers.data(), environ) != 0) {
      throw std::runtime_error("cannot run " + words[0]);
    }
    usleep(200'000);
    pause();
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  void pause() const {
    int status = 0;
    kill(pid_, SIGSTOP);
    if (waitpid(pid_, &status, WUNTRACED) != pid_ || !WIFSTOPPED(status)) {
      throw std::runtime_error("the recorder has ended");
    }
  }
  void resume() const { kill(pid_, SIGCONT); }

 private:
  pid_t pid_ = 0;
};

void measure(benchmark::State& state, const Traced& traced, const Loop& loop) {
  while (state.KeepRunningBatch(kEventsPerCall)) traced.run(loop, kEventsPerCall);
}

void set_affinity(const cpu_set_t& cpus) { sched_setaffinity(0, sizeof cpus, &cpus); }

}  // namespace

int main(int argc, char** argv) {
  std::string repetitions = "--benchmark_repetitions=15";
  std::string interleaving = "--benchmark_enable_random_interleaving=true";
  std::string least_time = "--benchmark_min_time=0.03";
  std::vector<char*> words = {argv[0], repetitions.data(), interleaving.data(), least_time.data()};
  std::string recorder_path;
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]).starts_with("--recorder=")) {
      recorder_path = std::string_view(argv[i]).substr(11);
    } else {
      words.push_back(argv[i]);
    }
  }
  int count = static_cast<int>(words.size());
  benchmark::Initialize(&count, words.data());
  if (benchmark::ReportUnrecognizedArguments(count, words.data())) return 2;

  cpu_set_t all{};
  cpu_set_t own{};
  sched_getaffinity(0, sizeof all, &all);
  CPU_SET(sched_getcpu(), &own);
  set_affinity(own);
  const Traced traced;
  set_affinity(all);  // For the recorder to inherit.
  const auto recorder = recorder_path.empty() ? nullptr : std::make_unique<Recorder>(recorder_path);
  set_affinity(own);

  for (const Loop& loop : kLoops) {
    benchmark::RegisterBenchmark(loop.name, [&](benchmark::State& state) {
      measure(state, traced, loop);
    })->UseRealTime();
  }
  if (recorder) {
    benchmark::RegisterBenchmark("enabled_recorded", [&](benchmark::State& state) {
      recorder->resume();
      measure(state, traced, {"", enabled_cpp});
      recorder->pause();
    })->UseRealTime();
  }
  RatioReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
}
