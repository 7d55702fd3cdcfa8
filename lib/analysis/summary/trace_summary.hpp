// What a trace is of, and what each of its threads wrote, kept and lost.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/ftrace/live/interrupts.hpp"
#include "model/accounts.hpp"
#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::analysis {

/// It must not outlive the source.
struct TraceSummary {
  const model::TraceInfo& info;  ///< Of the first process.
  model::TimeScale scale;
  std::string_view clock;
  std::vector<model::Account> threads = {};  ///< The selected ones, and the kernel's CPUs.
  std::uint64_t marks = 0;
  std::uint64_t changes = 0;
  std::optional<std::uint64_t> selected_events = {};  ///< Unless the query selects everything.
  std::optional<tracefs::InterruptCounts> interrupts = {};
  std::vector<const model::TraceInfo*> processes = {};
};

[[nodiscard]] TraceSummary summarise_trace(const core::TraceSet& traces, const core::Query& query);

}  // namespace shmtrace::analysis
