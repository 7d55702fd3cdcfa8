// The dump as an Arrow stream.
#pragma once

#include "output/common/sink.hpp"
#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::output {

struct EventTotals {
  std::uint64_t events = 0;  ///< Losses and changes aside.
  std::uint64_t lost_events = 0;
  std::uint64_t gaps = 0;
};

/// A row for each line of the JSON lines. It reads the traces twice, first to learn the arguments.
EventTotals write_arrow_events(const core::TraceSet& traces, const core::Query& query,
                               const Sink& sink);

}  // namespace shmtrace::output
