// The totals of calls, and the deepest stacks, as JSON.
#pragma once

#include "analysis/calls/call_totals.hpp"
#include "model/stack_use.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string call_summary_json(const std::vector<analysis::FunctionTotal>& totals);
[[nodiscard]] std::string stacks_json(const model::Stacks& stacks);

}  // namespace shmtrace::output
