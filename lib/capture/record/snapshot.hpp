// Saves a trace that no longer changes as a recording.
#pragma once

#include "formats/recording/writer.hpp"
#include "read/core/query.hpp"

namespace shmtrace::capture {

/// Writes the selected events and finishes the recording. The others count as cleared, so that
/// each thread's total stays what it wrote.
void save(model::Source& source, const core::Query& query, recording::Writer& writer);

}  // namespace shmtrace::capture
