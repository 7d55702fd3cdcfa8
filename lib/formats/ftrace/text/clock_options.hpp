#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace shmtrace::ftrace {

enum class ClockName : std::uint8_t {
  unnamed,  ///< Or one of those in nanoseconds that no application can read.
  x86_tsc,
  mono,
  counter,  ///< `counter` or `uptime`, which have no rate.
};

/// What a saved kernel trace does not say about its clock.
struct ClockOptions {
  ClockName name = ClockName::unnamed;
  std::uint64_t tsc_rate = 0;                  ///< 0 if it was not given.
  std::optional<std::int64_t> offset_ns = {};  ///< Added to every timestamp.
};

/// By its name in trace_clock.
[[nodiscard]] ClockName clock_named(std::string_view name) noexcept;

/// These read what a user typed. They throw UsageError.
[[nodiscard]] ClockName parse_clock_name(std::string_view text);
[[nodiscard]] std::uint64_t parse_tsc_rate(std::string_view text);

}  // namespace shmtrace::ftrace
