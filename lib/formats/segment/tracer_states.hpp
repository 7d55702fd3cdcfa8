// What the function and stack tracers keep in a segment besides records, as attachments.
#pragma once

#include <cstdint>

#include "base/file.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::segment {

/// Attaches the modules from index `first` on, and returns how many the segment has.
[[nodiscard]] std::uint32_t attach_modules(const File& segment, std::uint32_t first,
                                           model::TraceInfo& info);

/// Attaches the tracers' settings and each thread's deepest stack, if the process has the hooks.
void attach_tracer_states(const File& segment, model::TraceInfo& info);

}  // namespace shmtrace::segment
