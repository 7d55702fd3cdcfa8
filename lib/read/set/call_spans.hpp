// The lives of a process's objects that name a remote parent, or that may be one.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "read/core/query.hpp"
#include "read/set/base_clocks.hpp"

namespace shmtrace::set {

struct CallSpan {
  Ns begin;
  Ns end;
  std::uint64_t key;  ///< Of the parent's type and value.
  bool is_parent;
};

/// The names of the types that some tracepoint of `info` takes a remote parent from.
[[nodiscard]] std::set<std::string> remote_parent_types(const model::TraceInfo& info);

/// Appends the complete objects of `source` that are of one of `types`, or have a parent there.
void read_call_spans(model::Source& source, const core::Query& query, const BaseClock& clock,
                     const std::set<std::string>& types, std::vector<CallSpan>& spans);

}  // namespace shmtrace::set
