// Kernel events from text: ftrace's files, a dump in a log, `trace-cmd report` and `perf script`.
#pragma once

#include "formats/ftrace/text/saved_source.hpp"

namespace shmtrace::ftrace {

/// Judged by its first megabyte, but a log or a web page by more. Throws Error for those of
/// ftrace's files that need another step.
[[nodiscard]] bool is_text(const File& file);

void parse_text(const File& file, SavedClock& clock, model::Source& trace, CpuLanes& lanes);

inline constexpr SavedFormat kText{"ftrace text", parse_text};

}  // namespace shmtrace::ftrace
