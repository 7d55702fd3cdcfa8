// The cost of a tracepoint, as a multiple of the floor in the same run.
//
// Repetitions are interleaved, so that a slow moment of the machine falls on every case alike.
#include <benchmark/benchmark.h>
#include <sched.h>

#include <cstdio>
#include <map>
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
  }

 private:
  std::map<std::string, double> medians_;
};

void measure(benchmark::State& state, const Traced& traced, const Loop& loop) {
  while (state.KeepRunningBatch(kEventsPerCall)) traced.run(loop, kEventsPerCall);
}

}  // namespace

int main(int argc, char** argv) {
  std::string repetitions = "--benchmark_repetitions=15";
  std::string interleaving = "--benchmark_enable_random_interleaving=true";
  std::string least_time = "--benchmark_min_time=0.03";
  std::vector<char*> words = {argv[0], repetitions.data(), interleaving.data(), least_time.data()};
  words.insert(words.end(), argv + 1, argv + argc);
  int count = static_cast<int>(words.size());
  benchmark::Initialize(&count, words.data());
  if (benchmark::ReportUnrecognizedArguments(count, words.data())) return 2;

  cpu_set_t own{};
  CPU_SET(sched_getcpu(), &own);
  sched_setaffinity(0, sizeof own, &own);
  const Traced traced;

  for (const Loop& loop : kLoops) {
    benchmark::RegisterBenchmark(loop.name, [&](benchmark::State& state) {
      measure(state, traced, loop);
    })->UseRealTime();
  }
  RatioReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
}
