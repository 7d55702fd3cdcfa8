// Streams the selected objects, in the order in which their outcomes became known.
#pragma once

#include <string>
#include <vector>

#include "output/common/sink.hpp"
#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::output {

enum class RowForm { text, csv, jsonl, arrow };

struct ObjectTotals {
  model::MissingWaits missing_waits;
  std::uint64_t rows = 0;
  std::uint64_t lost_events = 0;  ///< On the selected threads, and in the selected time.
  std::uint64_t gaps = 0;
};

/// `types`, unless empty, are those to list, as Schema::is_called() knows them. Throws UsageError,
/// before anything goes to `sink`, for one that the trace lacks.
ObjectTotals write_objects(const core::TraceSet& traces, const core::Query& query,
                           const std::vector<std::string>& types, RowForm form, const Sink& sink);

}  // namespace shmtrace::output
