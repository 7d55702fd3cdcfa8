// Puts the events of all threads and processes on one timeline.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "model/schema.hpp"
#include "read/core/sorted_lane.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::core {

/// All lanes of a trace set as one sequence: by time, then lane, then written order.
class Merge {
 public:
  Merge(TraceSet traces, model::Schema& schema, Streams& streams)
      : traces_(std::move(traces)),
        schema_(schema),
        streams_(streams),
        opened_(traces_.sources().size()) {}

  /// For a source that does not change. Call it once, before next().
  void start();

  /// For a live source, after each refresh. What earlier calls read is released now, since by then
  /// every lane has given what is older; `is_last` releases everything. Of a backlog, what precedes
  /// `long_ago` is released too: a time so far before the refresh that it has all been written.
  void poll(bool is_last, std::uint64_t long_ago);

  [[nodiscard]] bool is_idle() const noexcept { return latest_read_ == 0; }

  /// Replaces the batch's events. Returns false if there are none, for now or for good.
  bool next(model::Batch& batch);

  /// The time of the first event that is waiting, losses aside.
  [[nodiscard]] std::optional<std::uint64_t> first_tsc() const;

 private:
  struct Head {
    std::uint64_t key;
    std::uint32_t rank;
    std::uint32_t lane;
    auto operator<=>(const Head&) const = default;
  };

  void open_new_lanes();
  void push(std::uint32_t lane);

  TraceSet traces_;
  model::Schema& schema_;
  Streams& streams_;
  std::vector<std::size_t> opened_;  ///< How many lanes of each process.
  std::deque<SortedLane> lanes_;
  std::vector<Head> heads_;  ///< A heap with the earliest in front.
  bool is_live_ = false;
  std::uint64_t horizon_ = UINT64_MAX;
  std::uint64_t latest_read_ = 0;
};

}  // namespace shmtrace::core
