// Reads the parts of a segment that are not events.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <vector>

#include "base/file.hpp"
#include "model/trace_info.hpp"
#include "shared/catalog/description.hpp"

namespace shmtrace::segment {

[[nodiscard]] bool is_segment(const File& file);

/// Throws Error unless the header is whole, of a version that we read, and within the limits.
[[nodiscard]] abi::Header read_header(const File& file);

/// Whether a tracer is writing to this very file. A copy is never live.
[[nodiscard]] bool is_live(const File& file);

/// A copy of a running process's segment looks like a dead one's, except for where it is.
[[nodiscard]] model::RunState run_state(const File& file, const abi::Header& header, bool is_live);

[[nodiscard]] std::vector<catalog::Description> read_tracepoints(const File& file);

}  // namespace shmtrace::segment
