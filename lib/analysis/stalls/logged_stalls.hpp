#pragma once

#include "analysis/stalls/stall_log.hpp"
#include "analysis/stalls/stalls.hpp"

namespace shmtrace::analysis {

/// The `top` longest gaps of each thread with their causes. The log's times are the source's ticks.
/// Where the source also has an application's thread on a gap's CPU, the gap names what it delayed.
/// Throws Error if the source has no kernel events, or none in the time of the gaps.
[[nodiscard]] Stalls explain_gaps(model::Source& source, GapLog log,
                                  const model::Selection& selection, std::size_t top);

}  // namespace shmtrace::analysis
