#pragma once

#include <shmtrace/abi/segment.hpp>

#include <deque>

namespace shmtrace::tracefs {

/// Turns the kernel's `mono` timestamps into an application's ticks, where the kernel cannot stamp
/// with those, as on AArch64. NTP slews the one against the other, so it goes by readings of both.
class ClockBridge {
 public:
  ClockBridge(std::uint64_t tsc_rate, const abi::ClockPair& first)
      : tsc_rate_(tsc_rate), pairs_{first} {}

  /// Each is later than the one before.
  void add(const abi::ClockPair& pair);
  /// Never less for a later time, as long as that lies before the last reading.
  [[nodiscard]] std::uint64_t ticks(std::uint64_t monotonic_ns) const noexcept;

 private:
  std::uint64_t tsc_rate_;
  std::deque<abi::ClockPair> pairs_;
};

}  // namespace shmtrace::tracefs
