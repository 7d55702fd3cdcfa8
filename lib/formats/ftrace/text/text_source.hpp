// Kernel events from ftrace's text, as `trace`, `trace_pipe` and `trace-cmd report` print it.
#pragma once

#include <memory>

#include "base/file.hpp"
#include "formats/ftrace/text/clock_options.hpp"
#include "model/source.hpp"

namespace shmtrace::ftrace {

/// TraceInfo::format of text that is read alone.
inline constexpr std::string_view kTextFormat = "ftrace text";

/// Judged by its first megabyte. Throws Error for those of ftrace's files that need another step.
[[nodiscard]] bool is_text(const File& file);

/// Its ticks are the timestamps' nanoseconds, or on the x86-tsc clock the timestamps themselves.
[[nodiscard]] std::unique_ptr<model::Source> open_text(const File& file, const ClockOptions& clock,
                                                       model::Problems& problems);

/// `trace` with the text's events added on its clock; its own keep their times. Throws if the
/// clocks cannot be aligned or the two do not overlap.
[[nodiscard]] std::unique_ptr<model::Source> merge_text(std::unique_ptr<model::Source> trace,
                                                        const File& file,
                                                        const ClockOptions& clock);

}  // namespace shmtrace::ftrace
