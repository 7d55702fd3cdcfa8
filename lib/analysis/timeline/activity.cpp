#include "analysis/timeline/activity.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/common/gauge_level.hpp"
#include "analysis/timeline/layer_series.hpp"
#include "base/error.hpp"
#include "base/setting.hpp"
#include "base/units.hpp"
#include "model/owner_cache.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::analysis {
namespace {

/// A damaged trace may hold any time. This never wraps, and leaves room for sums.
std::int64_t bounded_offset_ns(const model::TimeScale& scale, std::uint64_t tsc) noexcept {
  const std::uint64_t ticks = std::max(tsc, scale.origin()) - std::min(tsc, scale.origin());
  constexpr std::uint64_t kMostSeconds = 1'000'000'000;
  const bool is_far = __uint128_t{ticks} >= __uint128_t{scale.rate()} * kMostSeconds;
  const auto ns = static_cast<std::int64_t>(is_far ? kMostSeconds * kNsPerSecond : scale.ns(ticks));
  return tsc >= scale.origin() ? ns : -ns;
}

class ActivityTally {
 public:
  ActivityTally(const core::Reader& reader, std::uint64_t interval_ns, std::vector<bool> is_chosen)
      : reader_(reader),
        interval_ns_(
            static_cast<std::int64_t>(std::min<std::uint64_t>(interval_ns, INT64_MAX / 4))),
        is_chosen_(std::move(is_chosen)) {}

  void take(const model::Batch& batch) {
    open_.resize(reader_.tracker().slots());
    for_each_in_order(
        batch, [&](const model::Event& event) { take(event); },
        [&](const model::Life& life) { finish(life); });
  }

  [[nodiscard]] Activity result();

 private:
  struct Open {
    LayerSeries* series = nullptr;
    LayerSeries::Ticket ticket{};
  };
  /// Changes that hold from their moment on.
  struct ThreadsCell {
    ThreadsInterval totals;
    std::int64_t stalled_threads = 0;
    std::uint64_t stalled_ns = 0;  ///< It wraps where more stalls end than begin.
    std::int64_t gaps_begun = 0;
    std::int64_t gaps_ended = 0;
  };

  [[nodiscard]] Moment moment_at(std::int64_t ns) const noexcept {
    const std::int64_t interval = ns / interval_ns_ - (ns % interval_ns_ < 0 ? 1 : 0);
    return {interval, static_cast<std::uint64_t>(ns - interval * interval_ns_)};
  }
  [[nodiscard]] std::int64_t ns_of(std::uint64_t tsc) const noexcept {
    return bounded_offset_ns(reader_.scale(), tsc);
  }
  /// Also makes the intervals reach it.
  Moment reach(std::uint64_t tsc);
  void take(const model::Event& event);
  void finish(const model::Life& life);
  void add_level(const model::Event& event);
  void add_stall(const model::Event& event);
  void add_loss(const model::Loss& loss);
  [[nodiscard]] std::vector<ThreadsInterval> threads(std::int64_t first, std::size_t count) const;

  const core::Reader& reader_;
  std::int64_t interval_ns_;
  std::vector<bool> is_chosen_;
  std::int64_t first_ns_ = INT64_MAX;
  std::int64_t last_ns_ = INT64_MIN;
  std::map<std::pair<std::uint16_t, std::uint16_t>, LayerSeries> layers_;
  std::vector<Open> open_;  ///< By slot.
  model::OwnerCache<std::string> owners_;
  std::map<std::pair<std::string, std::string>, std::map<std::int64_t, GaugeInterval>> gauges_;
  std::uint64_t values_left_out_ = 0;
  std::map<std::int64_t, ThreadsCell> threads_;
};

Moment ActivityTally::reach(std::uint64_t tsc) {
  const std::int64_t ns = ns_of(tsc);
  first_ns_ = std::min(first_ns_, ns);
  last_ns_ = std::max(last_ns_, ns);
  if (static_cast<std::size_t>((last_ns_ - first_ns_) / interval_ns_) > Activity::kMostIntervals) {
    throw UsageError(reader_.info().path + " has more than " +
                     std::to_string(Activity::kMostIntervals) + " intervals of " +
                     format_duration(interval_ns_) + "; choose longer ones, or a part with " +
                     spelled(Setting::since) + " and " + spelled(Setting::until));
  }
  return moment_at(ns);
}

void ActivityTally::take(const model::Event& event) {
  if (event.link == model::Link::begins && is_chosen_[event.life->type()]) {
    const std::pair key(event.life->pooled_type(), event.life->pooled_parent_type());
    LayerSeries& series = layers_.try_emplace(key, interval_ns_).first->second;
    open_[event.life->slot] = {&series, series.begin(moment_at(ns_of(event.tsc)))};
  }
  if (!event.is_selected || !reader_.schema().may_have_objects(*event.thread)) return;
  if (event.kind == model::Kind::stall) return add_stall(event);
  if (event.kind == model::Kind::loss) return add_loss(event.loss());
  if (has_level(event)) add_level(event);
}

void ActivityTally::finish(const model::Life& life) {
  const Open open = std::exchange(open_[life.slot], {});
  if (open.series == nullptr) return;
  if (life.is_selected) reach(life.begin_tsc);
  if (life.is_selected && life.outcome == model::Outcome::complete) {
    open.series->complete(open.ticket, reach(life.last_tsc), reader_.scale().ns(life.ticks()));
  } else {
    open.series->withdraw(open.ticket, life.is_selected);
  }
}

void ActivityTally::add_level(const model::Event& event) {
  const std::string& owner = owners_.get(event, [](const model::Event& each) {
    const std::string& process = each.thread->process_label;
    const std::string name = owner_name(each);
    return process + (process.empty() || name.empty() ? "" : " ") + name;
  });
  const double level = level_of(event);
  std::pair key(event.tracepoint->name, owner);
  if (!std::isfinite(level) ||
      (gauges_.size() == Activity::kMostGauges && !gauges_.contains(key))) {
    ++values_left_out_;
    return;
  }
  GaugeInterval& cell = gauges_[std::move(key)][reach(event.tsc).interval];
  cell.min = cell.count == 0 ? level : std::min(cell.min, level);
  cell.max = cell.count == 0 ? level : std::max(cell.max, level);
  cell.sum += level;
  ++cell.count;
}

void ActivityTally::add_stall(const model::Event& event) {
  const Moment start = reach(event.tsc - std::min(event.tsc, event.number(0)));
  ++threads_[start.interval].totals.stalls;
  for (const auto& [moment, sign] : {std::pair(start, 1), {reach(event.tsc), -1}}) {
    ThreadsCell& cell = threads_[moment.interval];
    cell.stalled_threads += sign;
    cell.stalled_ns += static_cast<std::uint64_t>(sign) * (interval_ns_ - moment.offset_ns);
  }
}

void ActivityTally::add_loss(const model::Loss& loss) {
  if (loss.kind == model::LossKind::cleared) return;
  const std::int64_t from = loss.from == 0 ? INT64_MIN : moment_at(ns_of(loss.from)).interval;
  const std::int64_t until =
      loss.until == UINT64_MAX ? INT64_MAX : moment_at(ns_of(loss.until)).interval;
  threads_[from].totals.lost += loss.count;
  ++threads_[from].gaps_begun;
  ++threads_[std::max(from, until)].gaps_ended;
}

// Losses before the first interval and after the last count in those.
std::vector<ThreadsInterval> ActivityTally::threads(std::int64_t first, std::size_t count) const {
  std::vector<ThreadsInterval> result(count);
  auto cell = threads_.begin();
  std::int64_t stalled_threads = 0;
  std::int64_t gaps = 0;
  for (std::size_t index = 0; index < count; ++index) {
    ThreadsInterval& totals = result[index];
    const std::int64_t last =
        index + 1 == count ? INT64_MAX : first + static_cast<std::int64_t>(index);
    totals.has_gap = gaps != 0;
    totals.stalled_ns = static_cast<std::uint64_t>(stalled_threads) * interval_ns_;
    for (; cell != threads_.end() && cell->first <= last; ++cell) {
      const ThreadsCell& changes = cell->second;
      totals.stalls += changes.totals.stalls;
      totals.lost += changes.totals.lost;
      totals.stalled_ns += changes.stalled_ns;
      totals.has_gap |= changes.gaps_begun != 0;
      stalled_threads += changes.stalled_threads;
      gaps += changes.gaps_begun - changes.gaps_ended;
    }
  }
  return result;
}

Activity ActivityTally::result() {
  Activity activity{reader_.scale(), static_cast<std::uint64_t>(interval_ns_)};
  activity.values_left_out = values_left_out_;
  if (first_ns_ > last_ns_) return activity;
  const std::int64_t first = moment_at(first_ns_).interval;
  const auto count = static_cast<std::size_t>(moment_at(last_ns_).interval - first + 1);
  constexpr std::size_t kMostCells = 4'000'000;
  if (count * (layers_.size() + gauges_.size()) > kMostCells) {
    throw UsageError(std::to_string(layers_.size() + gauges_.size()) + " layers and gauges in " +
                     std::to_string(count) + " intervals are more than " +
                     std::to_string(kMostCells) + " rows; choose longer intervals");
  }
  activity.first_start_ns = first * interval_ns_;
  activity.first_event_ns = first_ns_;
  activity.last_event_ns = last_ns_;
  activity.threads = threads(first, count);
  std::vector<std::pair<std::uint16_t, std::uint16_t>> order;
  for (const auto& [key, series] : layers_) {
    if (series.begun() != 0) order.push_back(key);
  }
  std::ranges::stable_sort(order, std::greater(), [&](const auto& key) {
    return std::pair(key.second == model::kNoType, layers_.at(key).begun());
  });
  for (const auto& key : order) {
    activity.layers.push_back({layer_name(reader_.schema(), key.first, key.second),
                               layers_.at(key).intervals(first, count)});
  }
  for (const auto& [key, cells] : gauges_) {
    activity.gauges.push_back({key.first, key.second, std::vector<GaugeInterval>(count)});
    for (const auto& [interval, cell] : cells)
      activity.gauges.back().intervals[interval - first] = cell;
  }
  return activity;
}

}  // namespace

double Activity::coverage(std::size_t interval) const noexcept {
  const std::int64_t ns = std::min(start_ns(interval + 1), last_event_ns + 1) -
                          std::max(start_ns(interval), first_event_ns);
  return static_cast<double>(ns) / static_cast<double>(interval_ns);
}

std::uint64_t round_interval(std::uint64_t span_ns, std::size_t most) noexcept {
  // Both ends may lie within an interval.
  const std::uint64_t least = span_ns / (most - 1) + 1;
  for (std::uint64_t power = 1;; power *= 10) {
    for (const std::uint64_t factor : {1, 2, 5}) {
      if (factor * power >= least) return factor * power;
    }
  }
}

std::uint64_t selected_span_ns(const core::TraceSet& traces, const core::Query& query) {
  core::Reader reader(traces, query);
  std::uint64_t first = UINT64_MAX;
  std::uint64_t last = 0;
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) {
      const bool is_shown = event.life != nullptr || event.kind == model::Kind::stall ||
                            event.tracepoint->form == catalog::Form::gauge;
      if (!event.is_selected || !is_shown) continue;
      const std::uint64_t ticks = event.kind == model::Kind::stall ? event.number(0) : 0;
      first = std::min(first, event.tsc - std::min(event.tsc, ticks));
      last = std::max(last, event.tsc);
    }
    for (const model::Life* life : batch.finished) {
      if (!life->is_selected) continue;
      first = std::min(first, life->begin_tsc);
      last = std::max(last, life->last_tsc);
    }
  }
  return first > last ? 0
                      : static_cast<std::uint64_t>(bounded_offset_ns(reader.scale(), last) -
                                                   bounded_offset_ns(reader.scale(), first));
}

Activity measure_activity(const core::TraceSet& traces, const core::Query& query,
                          std::uint64_t interval_ns, const std::vector<std::string>& types) {
  core::Reader reader(traces, query);
  ActivityTally tally(reader, interval_ns, choose_types(reader.schema(), types));
  for (model::Batch batch; reader.next(batch);) tally.take(batch);
  return tally.result();
}

}  // namespace shmtrace::analysis
