// What one event adds to a piece of real work, in nanoseconds. Repetitions are interleaved.
#include <benchmark/benchmark.h>
#include <shmtrace/shmtrace.hpp>

#include <array>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "dpdk_start.h"
#include "work.h"

namespace {

constexpr std::int64_t kPiecesPerCall = 1'000;

std::uint64_t next_random(work& state) {
  state.random = state.random * 6364136223846793005U + 1442695040888963407U;
  return state.random >> 32;
}

/// A sector that is in the cache: bound by instructions.
void checksum_sector(work* state) {
  const std::uint64_t* sector = state->page + next_random(*state) % 8 * WORK_SECTOR_WORDS;
  std::array<std::uint64_t, 4> lanes{};
  for (std::size_t i = 0; i < WORK_SECTOR_WORDS; i += lanes.size()) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      lanes[lane] = shmtrace_mix(lanes[lane], sector[i + lane]);
    }
  }
  state->result += lanes[0] ^ lanes[1] ^ lanes[2] ^ lanes[3];
}

/// Misses the cache. Untraced, the misses of several lookups overlap.
void look_up(work* state) { state->result += state->pool[next_random(*state) % WORK_POOL_WORDS]; }

/// Bound by memory, and it pushes the ring out of the caches.
void copy_page(work* state) {
  const std::uint64_t page = next_random(*state) % (WORK_POOL_WORDS / WORK_PAGE_WORDS);
  std::memcpy(state->page, state->pool + page * WORK_PAGE_WORDS, WORK_PAGE_WORDS * 8);
}

constexpr std::array<std::pair<const char*, work_piece*>, 3> kPieces = {
    {{"checksum_512B", checksum_sector}, {"index_lookup", look_up}, {"copy_4KiB", copy_page}}};

const std::vector<std::pair<const char*, work_loop*>> kTracers = {
    {"untraced", work_untraced},      {"clock", work_with_clock},
    {"shmtrace", work_with_shmtrace}, {"stamped", work_stamped},
#ifdef HAS_DPDK
    {"dpdk", work_with_dpdk},
#endif
};

class AddedCostReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name == "median") {
        medians_[run.run_name.function_name] = run.GetAdjustedRealTime();
      }
    }
  }

  void Finalize() override {
    std::printf("%-22s", "work, ns");
    for (const auto& [tracer, loop] : kTracers) std::printf(" %9s", tracer);
    for (const auto& [name, piece] : kPieces) {
      const double untraced = medians_[std::string(name) + "/untraced"];
      std::printf("\n%-22s %9.1f", name, untraced);
      for (const auto& [tracer, loop] : kTracers) {
        if (loop == work_untraced) continue;
        std::printf(" %+9.1f", medians_[std::string(name) + "/" + tracer] - untraced);
      }
    }
    std::puts("");
  }

 private:
  std::map<std::string, double> medians_;
};

}  // namespace

int main(int /*argc*/, char** argv) {
#ifdef HAS_DPDK
  if (start_dpdk() == 0) {  // It pins the thread.
    std::fputs("DPDK's tracer did not start\n", stderr);
    return 1;
  }
#endif
  const shmtrace::Tracer tracer{{.name = "work", .enable = "on"}};
  const shmtrace::Status attached = shmtrace::attach_thread(0);
  if (!tracer || !attached) {
    std::fprintf(stderr, "%s%s\n", tracer.error().c_str(), attached.error().c_str());
    return 1;
  }
  static constexpr shmtrace::OwnerType kDisk{"disk", 'b'};
  const shmtrace::Owner owner{kDisk, "Nvme0n1"};
  const std::vector<std::uint64_t> pool(WORK_POOL_WORDS, 1);
  std::vector<std::uint64_t> page(WORK_PAGE_WORDS, 1);
  work state{pool.data(), page.data(), 1, 0, owner};

  std::string repetitions = "--benchmark_repetitions=101";
  std::string interleaving = "--benchmark_enable_random_interleaving=true";
  std::string least_time = "--benchmark_min_time=0.003";
  std::array words = {argv[0], repetitions.data(), interleaving.data(), least_time.data()};
  int count = words.size();
  benchmark::Initialize(&count, words.data());
  for (const auto& piece : kPieces) {
    for (const auto& loop : kTracers) {
      const std::string name = std::string(piece.first) + "/" + loop.first;
      benchmark::RegisterBenchmark(name.c_str(), [&](benchmark::State& run) {
        while (run.KeepRunningBatch(kPiecesPerCall)) {
          loop.second(piece.second, &state, kPiecesPerCall);
        }
      })->UseRealTime();
    }
  }
  AddedCostReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
  return std::remove(tracer.path().c_str());
}
