// A segment's settings as people read them. They travel with the trace, so a recording can say what
// was switched on when it ended.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::segment {

struct TracepointState {
  bool is_enabled = false;
  std::string filter;
  std::vector<std::string> triggers;  ///< As ftrace lists them: "traceoff:count=1 if status < 0".
};

struct SwitchStates {
  bool is_on = true;
  std::string cpumask;
  std::vector<std::string> rules;                        ///< With a ! before those that disable.
  std::map<std::uint32_t, TracepointState> tracepoints;  ///< By id; absent ones are off.

  [[nodiscard]] const TracepointState& of(const catalog::Description& tracepoint) const;
};

/// Reads the settings of the tracepoints that `info` has, and attaches them to it.
void attach_switch_states(const File& segment, model::TraceInfo& info);

/// Nothing if the trace has none, as an SPDK file. Throws Error if they are malformed.
[[nodiscard]] std::optional<SwitchStates> attached_switch_states(const model::TraceInfo& info);

}  // namespace shmtrace::segment
