// One end of a window of time, as a user gives it, and the tick that it means in a trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/time_scale.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::core {

/// It includes every event that a dump shows at that time.
class TimeBound {
 public:
  enum class Side { since, until };

  /// An offset as dumps show it ("1.5s"), a date and time ("2026-03-01 14:02:07.25", local unless
  /// it ends in Z or +01:00), or a time on the day nearest to the trace ("14:02"). Throws
  /// UsageError.
  TimeBound(std::string_view text, Side side);
  [[nodiscard]] static TimeBound at_tick(std::uint64_t tsc) { return TimeBound(tsc); }

  /// The first or last tick that it includes. Throws UsageError if the trace cannot tell.
  [[nodiscard]] std::uint64_t tsc_in(const model::TraceInfo& info,
                                     const model::TimeScale& scale) const;

 private:
  explicit TimeBound(std::uint64_t tsc) : tsc_(tsc) {}
  [[nodiscard]] std::uint64_t wall_ns(time_t near) const;
  [[nodiscard]] std::string setting() const;

  std::string text_;
  Side side_ = Side::since;
  std::optional<std::uint64_t> tsc_;
  std::optional<std::uint64_t> offset_ns_;
};

/// "2026-03-01 14:02:07.250000 +0100", in local time.
[[nodiscard]] std::string format_wall_time(std::uint64_t wall_ns);

}  // namespace shmtrace::core
