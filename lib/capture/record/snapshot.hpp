// Saves a trace that no longer changes as a recording.
#pragma once

#include <deque>

#include "formats/recording/writer.hpp"
#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::capture {

/// Writes the selected events as a recording, and gives the writer of each process. The other
/// events count as cleared, so that each thread's total stays what it wrote.
std::deque<recording::Writer> save(const core::TraceSet& traces, const core::Query& query,
                                   File file);

}  // namespace shmtrace::capture
