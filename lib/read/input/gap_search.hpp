// Places the gaps that a trace's objects bear witness to.
#pragma once

#include <string>

#include "read/input/witness.hpp"

namespace shmtrace::input {

/// The time between two events, neither of which it includes.
struct Interval {
  std::uint64_t from = 0;
  std::uint64_t until = 0;
  [[nodiscard]] std::uint64_t ticks() const noexcept { return until - from; }
};

/// One group of tracepoints was off while the thread went on with others.
struct GroupGap {
  Interval interval;
  std::string group;
  std::uint64_t types = 0;  ///< abi::type_bit() of each that the group has.
};

struct LaneFindings {
  model::Thread thread;
  std::vector<Interval> gaps = {};  ///< The new ones, in order.
  bool had_inferred_gap = false;
  bool has_headless_object = false;
  std::uint64_t types = 0;  ///< abi::type_bit() of each that it has.
};

struct GapFindings {
  std::vector<LaneFindings> lanes;
  std::vector<GroupGap> group_gaps = {};
};

/// Reads the whole trace in time order. `schema` is of `source` alone.
[[nodiscard]] GapFindings search_gaps(model::Source& source, model::Schema& schema,
                                      const std::vector<WitnessRole>& roles);

}  // namespace shmtrace::input
