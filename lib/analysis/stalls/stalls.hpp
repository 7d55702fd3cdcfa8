// When each thread stood still, what that delayed, and why.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/causes/causes.hpp"
#include "analysis/common/names.hpp"
#include "model/time_scale.hpp"
#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::analysis {

enum class StallKind : std::uint8_t {
  stall,    ///< What heartbeat() wrote.
  silence,  ///< A pause that a complete object spans. The thread may have been waiting.
  logged,   ///< What another tool logged. Output calls it a gap, as those tools do.
};

[[nodiscard]] std::string_view name_of(StallKind kind) noexcept;

/// A stall names this many of the objects that it delayed, and counts the rest.
inline constexpr std::size_t kMostDelayed = 1024;

struct Stall {
  StallKind kind = StallKind::stall;
  model::Thread thread = {};
  std::uint64_t start_tsc = 0;
  std::uint64_t end_tsc = 0;
  std::uint64_t duration_ns = 0;
  std::string last_event = {};              ///< Before the thread fell silent; empty if unknown.
  std::optional<ObjectName> handling = {};  ///< That event's object.
  std::vector<ObjectName> delayed = {};     ///< Oldest first.
  std::uint64_t delayed_count = 0;
  Explanation explanation = {};
};

/// The sum over all of a thread's stalls, listed or not. Of silences, and under a selection
/// of objects, it is the sum over those listed.
struct ThreadStalls {
  model::Thread thread = {};
  StallKind kind = StallKind::stall;
  std::uint64_t count = 0;
  std::uint64_t longest_ns = 0;
  Explanation total = {};

  void add(const Explanation& explanation);
};

struct Stalls {
  model::TimeScale scale{1};
  std::vector<Stall> stalls = {};          ///< Longest first.
  std::vector<ThreadStalls> threads = {};  ///< Those with a stall, by lcore.

  std::uint64_t lost_events = 0;  ///< On the selected threads, and in the selected time.
  std::uint64_t gaps = 0;

  /// Puts both lists in their order.
  void sort();
};

inline constexpr std::size_t kDefaultTopStalls = 10;

/// The `top` longest stalls of each thread, or its silences if it wrote no stall. Under a query
/// that selects objects, only those count that delayed one, or that match themselves. Throws
/// UsageError for a wrong selection.
[[nodiscard]] Stalls find_stalls(const core::TraceSet& traces, const core::Query& query = {},
                                 std::size_t top = kDefaultTopStalls);

}  // namespace shmtrace::analysis
