// This machine's clocks. Everything here is async-signal-safe.
#pragma once

#include <shmtrace/detail/counter.h>
#include <shmtrace/abi/segment.hpp>

#include <cstdint>
#include <ctime>

#include "base/units.hpp"

namespace shmtrace {

[[nodiscard]] inline std::uint64_t system_ns(clockid_t clock = CLOCK_MONOTONIC) noexcept {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * kNsPerSecond +
         static_cast<std::uint64_t>(now.tv_nsec);
}

[[nodiscard]] inline std::uint64_t read_clock(abi::Clock clock) noexcept {
  return clock == abi::Clock::monotonic ? system_ns() : shmtrace_read_counter();
}

/// Reads `clock` and `reference` at one moment: the tightest of a few tries, since any one of them
/// may be interrupted.
[[nodiscard]] inline abi::ClockPair pair_clocks(abi::Clock clock,
                                                clockid_t reference = CLOCK_MONOTONIC) noexcept {
  abi::ClockPair best{};
  std::uint64_t tightest = UINT64_MAX;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const std::uint64_t before = read_clock(clock);
    const std::uint64_t reference_ns = system_ns(reference);
    const std::uint64_t width = read_clock(clock) - before;
    if (width <= tightest) {
      tightest = width;
      best = {before + width / 2, reference_ns, system_ns(CLOCK_REALTIME)};
    }
  }
  return best;
}

/// value * numerator / denominator, rounded down, without overflow on the way.
[[nodiscard]] constexpr std::uint64_t rescale(std::uint64_t value, std::uint64_t numerator,
                                              std::uint64_t denominator) noexcept {
  const __uint128_t result = __uint128_t{value} * numerator / denominator;
  return result > UINT64_MAX ? UINT64_MAX : static_cast<std::uint64_t>(result);
}

/// Returns early if a signal handler runs.
inline void sleep_ns(std::uint64_t ns) noexcept {
  const timespec span = {static_cast<time_t>(ns / kNsPerSecond),
                         static_cast<long>(ns % kNsPerSecond)};
  nanosleep(&span, nullptr);
}

/// Stops at the largest tick.
[[nodiscard]] constexpr std::uint64_t later_by(std::uint64_t tsc, std::uint64_t ticks) noexcept {
  return tsc + std::min(ticks, UINT64_MAX - tsc);
}

}  // namespace shmtrace
