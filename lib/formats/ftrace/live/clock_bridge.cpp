#include "formats/ftrace/live/clock_bridge.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace shmtrace::tracefs {

void ClockBridge::add(const abi::ClockPair& pair) {
  constexpr std::size_t kMostPairs = 4096;
  if (pair.monotonic_ns <= pairs_.back().monotonic_ns || pair.tsc < pairs_.back().tsc) return;
  if (pairs_.size() == kMostPairs) pairs_.pop_front();
  pairs_.push_back(pair);
}

std::uint64_t ClockBridge::ticks(std::uint64_t monotonic_ns) const noexcept {
  const auto after =
      std::ranges::upper_bound(pairs_, monotonic_ns, {}, &abi::ClockPair::monotonic_ns);
  if (after == pairs_.begin()) {
    const std::uint64_t earlier =
        rescale(after->monotonic_ns - monotonic_ns, tsc_rate_, kNsPerSecond);
    return after->tsc - std::min(after->tsc, earlier);
  }
  const abi::ClockPair& before = *std::prev(after);
  const std::uint64_t ns = monotonic_ns - before.monotonic_ns;
  if (after == pairs_.end()) return before.tsc + rescale(ns, tsc_rate_, kNsPerSecond);
  return before.tsc +
         rescale(ns, after->tsc - before.tsc, after->monotonic_ns - before.monotonic_ns);
}

}  // namespace shmtrace::tracefs
