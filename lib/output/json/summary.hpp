// What a trace is of, and its tracepoints, as JSON.
#pragma once

#include "analysis/summary/trace_summary.hpp"
#include "analysis/summary/tracepoint_list.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string summary_json(const analysis::TraceSummary& summary);
[[nodiscard]] std::string tracepoints_json(const analysis::TracepointList& list);

}  // namespace shmtrace::output
