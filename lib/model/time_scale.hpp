#pragma once

#include <cstdint>

#include "base/clock.hpp"

namespace shmtrace::model {

/// Turns ticks into whole nanoseconds, exactly and without dividing.
class TimeScale {
 public:
  /// `rate` is from 1 to kMaxRate.
  explicit TimeScale(std::uint64_t rate, std::uint64_t origin = 0) noexcept
      : rate_(rate),
        origin_(origin),
        whole_(kNsPerSecond / rate),
        fraction_(static_cast<std::uint64_t>((__uint128_t{kNsPerSecond % rate} << 64) / rate)) {}

  /// Rounded down.
  [[nodiscard]] std::uint64_t ns(std::uint64_t ticks) const noexcept {
    const std::uint64_t estimate =
        ticks * whole_ + static_cast<std::uint64_t>((__uint128_t{ticks} * fraction_) >> 64);
    // The estimate is at most 1 short, so the true remainder fits even where the products wrap.
    return estimate + (ticks * kNsPerSecond - estimate * rate_ >= rate_ ? 1 : 0);
  }
  /// The fewest ticks that ns() turns into at least `nanoseconds`.
  [[nodiscard]] std::uint64_t ticks(std::uint64_t nanoseconds) const noexcept {
    const std::uint64_t below = rescale(nanoseconds, rate_, kNsPerSecond);
    return below != UINT64_MAX && ns(below) < nanoseconds ? below + 1 : below;
  }

  /// From `from` to `to`, which may be earlier.
  [[nodiscard]] std::int64_t ns_between(std::uint64_t from, std::uint64_t to) const noexcept {
    return static_cast<std::int64_t>(to >= from ? ns(to - from) : 0 - ns(from - to));
  }
  /// The time that dumps show for `tsc`.
  [[nodiscard]] std::int64_t offset_ns(std::uint64_t tsc) const noexcept {
    return ns_between(origin_, tsc);
  }

  [[nodiscard]] std::uint64_t rate() const noexcept { return rate_; }
  [[nodiscard]] std::uint64_t origin() const noexcept { return origin_; }

 private:
  std::uint64_t rate_;
  std::uint64_t origin_;
  std::uint64_t whole_;
  std::uint64_t fraction_;
};

}  // namespace shmtrace::model
