// The slowest objects, each with the events of its ancestors and descendants, and of what it waited
// for.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/causes/causes.hpp"
#include "analysis/common/field_value.hpp"
#include "analysis/common/names.hpp"
#include "analysis/latency/slowest.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::analysis {

struct TimelineEvent {
  std::uint64_t tsc = 0;
  std::string name = {};
  std::string id = {};
  std::uint32_t depth = 0;  ///< 0 for the outermost object that is shown.
  bool is_end = false;
  std::uint32_t lcore = 0;
  std::string owner = {};
  std::uint64_t size = 0;
  std::vector<NamedValue> arguments = {};
};

struct Timeline {
  static constexpr std::size_t kMostEvents = 256;
  /// An ancestor may be a connection that lives for hours.
  static constexpr std::size_t kMostAncestorEvents = 64;
  static constexpr std::size_t kMostStretches = 4096;

  /// The longest time between two events of the object, its descendants or what it waited for,
  /// within its life.
  struct Wait {
    std::string from = {};
    std::string to = {};
    std::string from_id = {};
    std::string to_id = {};
    std::uint64_t start_tsc = 0;
    std::uint64_t end_tsc = 0;
  };
  /// How much of its life a thread that handled it was stalled, by heartbeat().
  struct Stalled {
    std::uint32_t lcore = 0;
    std::uint64_t ns = 0;
    std::uint64_t in_longest_wait_ns = 0;
  };

  /// An object that it waited for, itself or through another.
  struct Awaited {
    ObjectName name = {};
    TypeName type = {};
    std::uint64_t object = 0;
    std::string waiter = {};  ///< An id.
  };

  ObjectName name = {};
  std::size_t layer = 0;  ///< In Latencies::layers.
  std::uint64_t begin_tsc = 0;
  std::uint64_t end_tsc = 0;
  std::uint64_t latency_ns = 0;
  std::vector<TimelineEvent> events = {};  ///< Its own begin and end are always among them.
  std::uint64_t omitted_events = 0;
  Wait longest_wait = {};
  std::vector<Awaited> awaited = {};  ///< At most kMostEvents.
  std::vector<Stalled> stalled = {};
  /// It had more than kMostStretches hand-overs or stalls, and the later ones explain nothing.
  bool has_unfollowed_stretches = false;
  Explanation explanation = {};  ///< Each wait is put down to the thread that ended it.
};

/// Reads their events from the traces of `reader`, which have no longer stall.
[[nodiscard]] std::vector<Timeline> timelines_of(const std::vector<SlowObject>& objects,
                                                 const core::Reader& reader,
                                                 std::uint64_t longest_stall_ticks);

}  // namespace shmtrace::analysis
