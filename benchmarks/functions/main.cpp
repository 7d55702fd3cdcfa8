// Prints the nanoseconds of one instrumented call, and of two reads of the counter.
// Usage: calls_benchmark CALLS      The count is fixed, since uftrace writes every call to disk.
#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "calls.h"

namespace {

class LineReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) std::printf("%.3f ", run.GetAdjustedRealTime());
  }
  void Finalize() override { std::puts(""); }
};

void add(const char* name, void (*loop)(uint64_t), std::int64_t calls) {
  benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    loop(1);  // The first call may attach the thread.
    while (state.KeepRunningBatch(calls)) loop(calls);
  })->Iterations(calls);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::int64_t calls = argc == 2 ? std::strtoll(argv[1], nullptr, 10) : 0;
  if (calls <= 0) {
    std::fputs("usage: calls_benchmark CALLS\n", stderr);
    return 2;
  }
  add("call", make_traced_calls, calls);
  add("two_counter_reads", make_counter_reads, calls / 4 + 1);
  LineReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
}
