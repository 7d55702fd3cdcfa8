#pragma once

#include "analysis/stalls/stall_log.hpp"
#include "analysis/stalls/stalls.hpp"

namespace shmtrace::analysis {

/// The `top` longest stalls of each thread with their causes. The log's times are the source's
/// ticks. Where the source also has an application's thread on a stall's CPU, the stall names what
/// it delayed. Throws Error if the source has no kernel events, or none in the time of the stalls.
[[nodiscard]] Stalls explain_logged_stalls(model::Source& source, StallLog log,
                                           const core::Query& query, std::size_t top);

}  // namespace shmtrace::analysis
