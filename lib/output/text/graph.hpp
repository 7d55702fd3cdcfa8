// Calls in the form of ftrace's function_graph, as a summary, and folded for flame graphs.
#pragma once

#include "analysis/calls/call_pass.hpp"
#include "analysis/calls/call_totals.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::output {

struct GraphTotals {
  std::uint64_t records = 0;  ///< The trace's entries and exits, selected or not.
  std::uint64_t shown = 0;    ///< Calls, or rows.
};

using CallSummaryForm = std::string (*)(const std::vector<analysis::FunctionTotal>&);
[[nodiscard]] std::string call_summary_text(const std::vector<analysis::FunctionTotal>& totals);

/// Each leaves out the calls that were shorter than `min_ns`.
GraphTotals write_graph(analysis::CallPass& pass, std::uint64_t min_ns, const Sink& sink);
GraphTotals write_call_summary(analysis::CallPass& pass, std::uint64_t min_ns, CallSummaryForm form,
                               const Sink& sink);
GraphTotals write_folded(analysis::CallPass& pass, std::uint64_t min_ns, const Sink& sink);

}  // namespace shmtrace::output
