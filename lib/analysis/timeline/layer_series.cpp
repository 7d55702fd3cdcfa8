#include "analysis/timeline/layer_series.hpp"

#include <algorithm>

namespace shmtrace::analysis {

LayerSeries::Ticket LayerSeries::begin(Moment at) {
  Cell& cell = cells_[at.interval];
  return {at, cell.runs.insert(cell.runs.end(),
                               {0, -static_cast<std::int64_t>(cell.totals.completed)})};
}

void LayerSeries::join_run(Cell& cell, std::list<Run>::iterator run) {
  Run& before = *std::prev(run);
  before = {before.begins + run->begins, std::max(before.peak, before.begins + run->peak)};
  cell.runs.erase(run);
}

void LayerSeries::complete(const Ticket& ticket, Moment at, std::uint64_t latency_ns) {
  ++ticket.run->begins;
  ++ticket.run->peak;
  cells_[ticket.begin.interval].area_ns +=
      static_cast<double>(interval_ns_ - ticket.begin.offset_ns);
  withdraw(ticket, true);
  Cell& cell = cells_[at.interval];
  cell.area_ns -= static_cast<double>(interval_ns_ - at.offset_ns);
  cell.totals.max_ns = std::max(cell.totals.max_ns, latency_ns);
  // An end that came too late to be sorted may find its interval sealed.
  const bool is_sealed = cell.totals.completed++ != 0 && !latencies_.contains(at.interval);
  if (!is_sealed) latencies_[at.interval].add(latency_ns);
  constexpr std::size_t kMostUnsealed = 64;
  if (latencies_.size() > kMostUnsealed) seal_before(latencies_.begin()->first + 1);
}

void LayerSeries::withdraw(const Ticket& ticket, bool counts_as_begun) {
  Cell& cell = cells_[ticket.begin.interval];
  join_run(cell, ticket.run);
  cell.totals.begun += counts_as_begun ? 1 : 0;
  begun_ += counts_as_begun ? 1 : 0;
  if (cell.totals.begun + cell.totals.completed == 0 && cell.runs.size() == 1) {
    cells_.erase(ticket.begin.interval);
  }
}

void LayerSeries::seal_before(std::int64_t interval) {
  while (!latencies_.empty() && latencies_.begin()->first < interval) {
    const auto oldest = latencies_.extract(latencies_.begin());
    const model::Statistics all = oldest.mapped().statistics();
    LayerInterval& totals = cells_[oldest.key()].totals;
    totals.p50_ns = all.p50_ns;
    totals.p99_ns = all.p99_ns;
  }
}

std::vector<LayerInterval> LayerSeries::intervals(std::int64_t first, std::size_t count) {
  seal_before(INT64_MAX);
  std::vector<LayerInterval> result;
  std::int64_t depth = 0;
  const Cell idle;
  for (std::int64_t interval = first; result.size() < count; ++interval) {
    const auto found = cells_.find(interval);
    const Cell& cell = found != cells_.end() ? found->second : idle;
    LayerInterval& totals = result.emplace_back(cell.totals);
    const auto length = static_cast<double>(interval_ns_);
    totals.depth_mean = (static_cast<double>(depth) * length + cell.area_ns) / length;
    totals.depth_max = static_cast<std::uint64_t>(depth + cell.runs.front().peak);
    depth += cell.runs.front().begins - static_cast<std::int64_t>(totals.completed);
  }
  return result;
}

}  // namespace shmtrace::analysis
