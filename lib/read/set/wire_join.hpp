// Pairs a target's requests with a host's commands, which share no id.
//
// A connection keeps order, so request j of a run is command j + d of one of the host's runs. Keys
// suggest each d. They do not settle it, since workloads repeat theirs; what does is that one
// offset and one drift of the clocks must put every request within its command.
#pragma once

#include "read/set/base_clocks.hpp"
#include "read/set/wire_runs.hpp"

namespace shmtrace::set {

struct WireEnd {
  std::uint32_t process;
  WireSide& side;
  const BaseClock& clock;
};

/// Joins what is not yet taken on either side, and enters each request's parent in `joined`.
/// Returns the corrections of the target's clock that fit, or nothing if nothing was joined.
[[nodiscard]] std::optional<ClockFit> join_wire(const WireEnd& host, const WireEnd& target,
                                                std::vector<model::JoinedParent>& joined);

}  // namespace shmtrace::set
