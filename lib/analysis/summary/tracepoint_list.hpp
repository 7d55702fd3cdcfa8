// A trace's groups and tracepoints, with their fields and the switches in force.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/segment/switch_states.hpp"

namespace shmtrace::analysis {

struct ListedField {
  std::string name;
  std::string type;  ///< "u32", "pointer"
  std::uint32_t size;
  bool is_signed;
  std::string remark;  ///< Its enumerators, and the types that it may name.
};

struct ListedTracepoint {
  std::string name;
  std::string mask;  ///< "-" if no mask selects it.
  std::string role;
  catalog::NamedType object;
  std::vector<ListedField> fields;
  std::optional<segment::TracepointState> state;
  catalog::Form form;
  catalog::LogSite log;
};

struct ListedGroup {
  std::string name;
  std::string mask;
  std::vector<ListedTracepoint> tracepoints;
};

struct TracepointList {
  std::optional<segment::SwitchStates> switches;  ///< If the trace says; then each has a state.
  std::vector<ListedGroup> groups;
};

/// Those of an event list, or all if it is empty. Throws UsageError for a name that the trace
/// lacks.
[[nodiscard]] TracepointList list_tracepoints(const model::TraceInfo& info,
                                              const std::string& events);

}  // namespace shmtrace::analysis
