// A trace as a file for Perfetto's viewer and trace processor.
#pragma once

#include <cstdint>

#include "output/common/sink.hpp"
#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::output {

struct ExportTotals {
  std::uint64_t complete = 0;  ///< Objects.
  std::uint64_t incomplete = 0;
  std::uint64_t instants = 0;
  std::uint64_t calls = 0;
  std::uint64_t stalls = 0;
  std::uint64_t losses = 0;
  std::uint64_t bytes = 0;
  bool has_doubtful_pairs = false;  ///< A source filter may have paired a begin with another's end.
};

/// The `top` longest stalls of each thread also name the objects that they delayed; without a
/// heartbeat, that many silences stand in for them. A wrong selection throws UsageError before
/// anything goes to `sink`.
ExportTotals write_perfetto(const core::TraceSet& traces, const core::Query& query, std::size_t top,
                            const Sink& sink);

}  // namespace shmtrace::output
