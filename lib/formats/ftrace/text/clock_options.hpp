#pragma once

#include <cstdint>
#include <string_view>

namespace shmtrace::ftrace {

enum class ClockName : std::uint8_t { unnamed, x86_tsc, mono };

/// What kernel text does not say about its clock.
struct ClockOptions {
  ClockName name = ClockName::unnamed;
  std::uint64_t tsc_rate = 0;  ///< 0 if it was not given.
};

/// These read what a user typed. They throw UsageError.
[[nodiscard]] ClockName parse_clock_name(std::string_view text);
[[nodiscard]] std::uint64_t parse_tsc_rate(std::string_view text);

}  // namespace shmtrace::ftrace
