// How long objects took, per layer and stage.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/common/names.hpp"
#include "analysis/latency/heat_map.hpp"
#include "analysis/latency/remote_calls.hpp"
#include "analysis/latency/tally.hpp"
#include "analysis/latency/timelines.hpp"
#include "model/time_scale.hpp"

namespace shmtrace::analysis {

/// The objects of a layer that share one value of the field LatencyRequest::by.
struct ValueGroup : Breakdown {
  FieldValue value = {};
  bool is_other = false;  ///< It stands for all values beyond the cap.
};

/// The objects of one type whose parents have one type, or that have none.
struct Layer : Breakdown {
  /// A parent's layer, and the last event of that parent before a child began.
  using Origin = std::pair<std::size_t, std::string>;

  TypeName type = {};
  std::optional<TypeName> parent = {};
  bool has_end = true;         ///< Whether any tracepoint ends its type.
  bool is_doubtful = false;    ///< A begin may be paired with another's end.
  bool may_hide_loss = false;  ///< That is from a loss without a place, and not a source filter.
  std::set<Origin> origins = {};
  std::vector<ValueGroup> groups = {};  ///< By value.
  HeatMap heat = {};                    ///< By the time of each end after Latencies::first_tsc.
};

struct OpenObject {
  ObjectName name;
  std::size_t layer = 0;
  std::uint64_t begin_tsc = 0;
  std::uint64_t last_tsc = 0;
  std::uint64_t age_ns = 0;  ///< At the trace's last event, like `idle_ns`.
  std::uint64_t idle_ns = 0;
  std::string last_event;
  std::uint32_t lcore = 0;
  std::string owner;
  std::string parent;  ///< Its id, or empty.
};

struct LostStretch {
  model::Thread thread;
  model::Loss loss;
};

struct LatencyRequest {
  std::string by = {};
  std::size_t slowest = 0;
  std::size_t open = 0;  ///< How many of the oldest open objects to list.
  bool wants_heat_map = false;
};

struct Latencies {
  static constexpr std::size_t kMostLosses = 1000;

  model::TimeScale scale{1};
  std::string by = {};
  std::uint64_t events = 0;         ///< Of tracepoints, selected or not.
  std::uint64_t objects = 0;        ///< Likewise.
  bool has_unread_objects = false;  ///< Some were skipped, as they could not be selected.
  std::uint64_t first_tsc = 0;      ///< Of the selected objects' events.
  std::uint64_t last_tsc = 0;       ///< Likewise.
  std::vector<Layer> layers = {};   ///< Each after that of its parents, where there is one.
  std::vector<Timeline> slowest = {};
  std::vector<OpenObject> open = {};  ///< Oldest first. Types that nothing ends are left out.
  std::uint64_t open_count = 0;
  std::vector<LostStretch> losses = {};   ///< The first few, of the selected threads and time.
  std::uint64_t longest_stall_ticks = 0;  ///< Of what was read, selected or not.
  std::uint64_t loss_count = 0;
  std::uint64_t lost_events = 0;
  RemoteCalls remote = {};                 ///< Only between several processes.
  model::MissingWaits missing_waits = {};  ///< Of the selected objects.

  [[nodiscard]] std::uint64_t count(model::Outcome outcome) const noexcept;
};

/// Reads the traces once, and once more for the slowest objects. Throws UsageError for a wrong
/// selection or field.
[[nodiscard]] Latencies measure_latency(const core::TraceSet& traces, const core::Query& query = {},
                                        const LatencyRequest& request = {});

}  // namespace shmtrace::analysis
