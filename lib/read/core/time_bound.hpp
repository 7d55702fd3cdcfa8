#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/time_scale.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::core {

enum class Bound { since, until };

/// The first or last tick that `text` includes: an offset as dumps show it ("1.5s"), a date and
/// time ("2026-03-01 14:02:07.25", local unless it ends in Z or +01:00), or a time on the day
/// nearest to the trace ("14:02"). Throws UsageError.
[[nodiscard]] std::uint64_t parse_time_bound(std::string_view text, Bound bound,
                                             const model::TraceInfo& info,
                                             const model::TimeScale& scale);

/// "2026-03-01 14:02:07.250000 +0100", in local time.
[[nodiscard]] std::string format_wall_time(std::uint64_t wall_ns);

}  // namespace shmtrace::core
