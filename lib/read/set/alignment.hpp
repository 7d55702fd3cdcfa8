// Puts the clocks of a set's processes on one timeline, and joins hosts to their targets.
#pragma once

#include <map>

#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::set {

/// What the user adds to the times of some processes, in place of any fitting.
using GivenOffsets = std::map<std::uint32_t, std::int64_t>;

/// Sets each TraceInfo::placement, and warns of whatever cannot be aligned. Returns the timeline's
/// rate, which is the first process's or a multiple of it.
[[nodiscard]] std::uint64_t align(const core::TraceSet& traces, const core::Query& query,
                                  const GivenOffsets& given);

}  // namespace shmtrace::set
