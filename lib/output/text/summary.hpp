// What a trace is of, and its tracepoints, as text.
#pragma once

#include "analysis/summary/trace_summary.hpp"
#include "analysis/summary/tracepoint_list.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string summary_text(const analysis::TraceSummary& summary);
[[nodiscard]] std::string tracepoints_text(const analysis::TracepointList& list, bool shows_fields);

/// The cell that names a thread in a table: its lcore, or "cpu 2" for the kernel's events.
[[nodiscard]] std::string thread_label(const model::Thread& thread);

}  // namespace shmtrace::output
