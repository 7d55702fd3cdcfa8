// Puts the events of all threads and processes on one timeline.
#pragma once

#include <deque>
#include <functional>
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

  /// Stands in for the source's open_lane(), and may be asked for a lane again.
  using Opener = std::function<std::unique_ptr<model::Lane>(std::size_t lane)>;

  /// Before start(): leaves out the processes before `first`, and from `end` on.
  void limit_to(std::uint32_t first, std::uint32_t end);
  /// For a source that does not change. Call it once, before next().
  void start(const Opener& opener = {});

  /// For a live source, after each refresh. What earlier calls read is released now, since by then
  /// every lane has given what is older; `is_last` releases everything. Of a backlog, what precedes
  /// `long_ago` is released too: a time so far before the refresh that it has all been written.
  void poll(bool is_last, std::uint64_t long_ago);

  [[nodiscard]] bool is_idle() const noexcept { return latest_read_ == 0; }

  /// Replaces the batch's events with some that belong at or before `limit`. Returns false if there
  /// are none, for now or for good. Events of one tick stay in one batch, unless there are
  /// hundreds.
  bool next(model::Batch& batch, std::uint64_t limit = UINT64_MAX);

  /// Where the next event belongs, or UINT64_MAX.
  [[nodiscard]] std::uint64_t next_tsc() const noexcept {
    return heads_.empty() ? UINT64_MAX : heads_.front().key;
  }
  /// The same if all that has been given belongs earlier, and otherwise 0.
  [[nodiscard]] std::uint64_t next_new_tsc() const noexcept {
    return !heads_.empty() && heads_.front().key > last_key_ ? heads_.front().key : 0;
  }
  /// Whether a record that is stamped by then has been read, and not yet given.
  [[nodiscard]] bool has_waiting_until(std::uint64_t tsc) const noexcept;

  /// The time of the first event that is waiting, losses aside.
  [[nodiscard]] std::optional<std::uint64_t> first_tsc() const;

 private:
  struct Head {
    std::uint64_t key;
    std::uint32_t rank;
    std::uint32_t lane;
    auto operator<=>(const Head&) const = default;
  };

  struct Room;

  void open_new_lanes(const Opener& opener);
  Head pop();
  void take_one_lane(Room& room, std::uint64_t limit);
  [[nodiscard]] bool take_two_lanes(Room& room, std::uint64_t limit);
  [[nodiscard]] bool take_many_lanes(Room& room, std::uint64_t limit);
  void push(std::uint32_t lane);
  void meet_new_streams();

  TraceSet traces_;
  model::Schema& schema_;
  Streams& streams_;
  std::vector<std::size_t> opened_;  ///< How many lanes of each process.
  std::deque<SortedLane> lanes_;
  std::vector<Head> heads_;    ///< A heap with the earliest in front.
  std::vector<Head> playing_;  ///< For take_many_lanes().
  bool is_live_ = false;
  std::uint64_t horizon_ = UINT64_MAX;
  std::uint64_t latest_read_ = 0;
  std::uint64_t last_key_ = 0;
  std::vector<const model::Stream*> by_index_;  ///< Quicker to look up than Streams::all().
};

}  // namespace shmtrace::core
