// One layer's intervals while the trace is read.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "analysis/timeline/activity.hpp"
#include "model/distribution.hpp"

namespace shmtrace::analysis {

/// A moment, as an interval's number and the time since that began.
struct Moment {
  std::int64_t interval;
  std::uint64_t offset_ns;
};

/// Only an object's end shows whether it counts towards the depth, so each interval keeps a place
/// in its order of events for every object that began in it and is still in flight.
class LayerSeries {
 public:
  /// The events from one such begin to the next.
  struct Run {
    std::int64_t begins = 0;  ///< Those that have turned out to count.
    std::int64_t peak = 0;    ///< The most that they, less the interval's ends, added to the depth.
  };
  struct Ticket {
    Moment begin;
    std::list<Run>::iterator run;
  };

  explicit LayerSeries(std::uint64_t interval_ns) noexcept : interval_ns_(interval_ns) {}

  [[nodiscard]] Ticket begin(Moment at);
  void complete(const Ticket& ticket, Moment at, std::uint64_t latency_ns);
  /// For an object that does not complete, or is not selected.
  void withdraw(const Ticket& ticket, bool counts_as_begun);

  [[nodiscard]] std::uint64_t begun() const noexcept { return begun_; }
  [[nodiscard]] std::vector<LayerInterval> intervals(std::int64_t first, std::size_t count);

 private:
  struct Cell {
    LayerInterval totals;
    std::list<Run> runs = {Run{}};
    double area_ns = 0;  ///< Beyond that of the depth at its start.
  };

  void join_run(Cell& cell, std::list<Run>::iterator run);
  void seal_before(std::int64_t interval);

  std::uint64_t interval_ns_;
  std::uint64_t begun_ = 0;
  std::map<std::int64_t, Cell> cells_;
  std::map<std::int64_t, model::Distribution> latencies_;  ///< Of the latest few intervals.
};

}  // namespace shmtrace::analysis
