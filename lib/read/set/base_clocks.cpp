#include "read/set/base_clocks.hpp"

#include <cmath>

#include "base/units.hpp"

namespace shmtrace::set {
namespace {

Ns minus(std::uint64_t a, std::uint64_t b) { return static_cast<Ns>(a) - static_cast<Ns>(b); }

Ns ns_per_tick(const model::TraceInfo& info) {
  return static_cast<Ns>(kNsPerSecond) / static_cast<Ns>(info.process.tsc_rate);
}

/// The pairing of `info` that is nearest to a time of day.
const abi::ClockPair& pair_near(const model::TraceInfo& info, std::uint64_t wall_ns) {
  return *std::ranges::min_element(info.clock_pairs, {}, [&](const abi::ClockPair& each) {
    return std::abs(minus(each.wall_ns, wall_ns));
  });
}

/// The wall clock less the monotonic one is the time of the boot, however either is slewed.
bool is_same_boot(const model::TraceInfo& a, const model::TraceInfo& b) {
  constexpr Ns kReadingErrorNs = 5e6;
  constexpr Ns kMostSlew = 1e-3;
  if (a.clock_pairs.empty() || b.clock_pairs.empty() || a.process.clock != b.process.clock)
    return false;
  const abi::ClockPair& of_b = b.clock_pairs.front();
  const abi::ClockPair& of_a = pair_near(a, of_b.wall_ns);
  const Ns apart = minus(of_b.monotonic_ns, of_a.monotonic_ns);
  return std::abs(minus(of_b.wall_ns, of_a.wall_ns) - apart) <= kReadingErrorNs &&
         std::abs(minus(of_b.tsc, of_a.tsc) * ns_per_tick(a) - apart) <=
             kReadingErrorNs + kMostSlew * std::abs(apart);
}

BaseClock place(const core::TraceSet& traces, const std::vector<BaseClock>& earlier) {
  const auto process = static_cast<std::uint32_t>(earlier.size());
  const model::TraceInfo& info = traces.sources()[process]->info();
  for (std::uint32_t other = 0; other < process; ++other) {
    if (is_same_boot(traces.sources()[other]->info(), info)) return earlier[other];
  }
  for (std::uint32_t other = 0; other < process && !info.clock_pairs.empty(); ++other) {
    const model::TraceInfo& known = traces.sources()[other]->info();
    if (known.clock_pairs.empty()) continue;
    const abi::ClockPair& own = info.clock_pairs.front();
    const abi::ClockPair& near = pair_near(known, own.wall_ns);
    const bool is_tied = earlier[other].alignment != model::Alignment::none;
    return {own.tsc, earlier[other].of(near.tsc) + minus(own.wall_ns, near.wall_ns),
            ns_per_tick(info), process,
            is_tied ? model::Alignment::wall_clock : model::Alignment::none};
  }
  // A stated rate is a rounded estimate, so one that is close may be that of the same counter.
  const Ns first = ns_per_tick(traces.first().info());
  const bool is_close = std::abs(ns_per_tick(info) / first - 1) <= 0.01L;
  return {0, 0, is_close ? first : ns_per_tick(info), process,
          process == 0 ? model::Alignment::reference : model::Alignment::none};
}

}  // namespace

std::vector<BaseClock> base_clocks(const core::TraceSet& traces) {
  std::vector<BaseClock> clocks;
  while (clocks.size() < traces.sources().size()) clocks.push_back(place(traces, clocks));
  return clocks;
}

}  // namespace shmtrace::set
