#include "analysis/why/survey.hpp"

#include <cmath>
#include <numeric>

#include "analysis/common/heavy_loss.hpp"

namespace shmtrace::analysis::why {
namespace {

using model::Distribution;

constexpr std::uint64_t kLeastTail = 20;
constexpr std::uint64_t kMostTail = 16'384;
constexpr std::uint64_t kMostDelays = 65'536;
constexpr std::uint64_t kMostSampled = 32'000;
constexpr unsigned kFinestBins = 7;

/// The median of `all` values, of which those that `nonzero` lacks are 0.
std::uint64_t median_with_zeros(const Distribution& nonzero, std::uint64_t all) {
  const std::uint64_t zeros = all - nonzero.count();
  const std::uint64_t rank = model::nearest_rank(all, 500);
  return rank <= zeros ? 0 : nonzero.at_rank(rank - zeros);
}

/// With those that may be, as far as the bins can tell.
std::uint64_t count_above(const Distribution& values, std::uint64_t limit) {
  std::uint64_t count = 0;
  for (const Distribution::Bin& bin : values.histogram(kFinestBins)) {
    count += bin.to_ns > limit ? bin.count : 0;
  }
  return count;
}

/// `excesses` are the most that each bin's values may have, with their count.
std::uint64_t least_excess_of_most(std::vector<std::pair<std::uint64_t, std::uint64_t>> excesses,
                                   std::uint64_t most) {
  std::ranges::sort(excesses, std::greater());
  std::uint64_t count = 0;
  for (const auto& [excess, values] : excesses) {
    if ((count += values) > most) return excess + 1;
  }
  return 1;
}

}  // namespace

struct Survey::Visitor {
  Survey& survey;
  const model::TimeScale scale;
  OfType* type = nullptr;
  std::size_t visited = 0;

  void on_event(const model::Event& event) {
    const std::uint64_t ticks = survey.clock_.pause_before(event);
    ++survey.threads_[event.thread->index].pauses[Distribution::bucket_of(ticks, kPauseBits)];
  }
  void on_begin(const Node& /*request*/) {}
  void on_end(const Node& request, const model::Life& life) {
    if (!life.is_selected) return;
    type = &survey.of_type(request.type);
    type->latencies.add(scale.ns(life.ticks()));
    visited = 0;
    walk_path(request, request.begin_tsc, *this);
    type->times.resize(type->places.keys().size());
    for (std::size_t i = 0; i < visited; ++i) {
      const std::uint32_t place = survey.visited_[i];
      const std::uint64_t ticks = std::exchange(survey.spent_[place], 0);
      if (place != Places::kNone) type->times[place].add(ticks);
    }
  }

  void on_object(const Node& /*node*/) {}
  void on_piece(const Piece& piece) {
    const std::uint32_t place = type->places.number(place_of(piece));
    survey.visited_[visited] = place;
    visited += survey.spent_[place] == 0 ? 1 : 0;
    survey.spent_[place] += piece.end_tsc - piece.start_tsc;
  }
};

Survey::OfType& Survey::of_type(std::uint16_t type) {
  if (type >= types_.size()) types_.resize(type + 1);
  if (!types_[type]) types_[type] = std::make_unique<OfType>();
  return *types_[type];
}

void Survey::consume(const core::Reader& reader, const model::Batch& batch) {
  threads_.resize(reader.streams().size());
  clock_.meet(threads_.size());
  Visitor visitor{*this, reader.scale()};
  paths_.take<false>(reader, batch, visitor);
  has_dropped_ |= paths_.has_dropped();
  events_ += batch.events.size();
  for (const model::Event* event : batch.others) {
    if (event->kind == model::Kind::stall) threads_[event->thread->index].has_heartbeat = true;
    if (event->kind == model::Kind::loss && event->is_selected &&
        reader.schema().may_have_objects(*event->thread) && is_inner(event->loss())) {
      inner_lost_events_ += event->loss().count;
    }
  }
  for (const model::Life* life : batch.finished) {
    if (life->outcome == model::Outcome::cut && life->is_selected && paths_.is_request(*life)) {
      ++of_type(life->pooled_type()).cut;
    }
  }
}

void Survey::warm_up(const core::Reader& reader, const model::Batch& batch) {
  struct {
    void on_event(const model::Event& /*event*/) {}
    void on_begin(const Node& /*request*/) {}
    void on_end(const Node& /*request*/, const model::Life& /*life*/) {}
  } idle;
  paths_.take<false>(reader, batch, idle);
}

void Survey::merge(Analysis&& later) {
  auto& other = static_cast<Survey&>(later);
  paths_ = std::move(other.paths_);
  for (std::size_t type = 0; type < other.types_.size(); ++type) {
    if (!other.types_[type]) continue;
    const OfType& from = *other.types_[type];
    OfType& to = of_type(static_cast<std::uint16_t>(type));
    to.latencies.add(from.latencies);
    to.cut += from.cut;
    has_dropped_ |= from.places.has_overflowed();
    for (std::size_t place = 0; place < from.times.size(); ++place) {
      const std::uint32_t number = to.places.number(from.places.keys()[place]);
      to.times.resize(to.places.keys().size());
      if (number != Places::kNone) to.times[number].add(from.times[place]);
    }
  }
  threads_.resize(std::max(threads_.size(), other.threads_.size()));
  for (std::size_t index = 0; index < other.threads_.size(); ++index) {
    OfThread& thread = threads_[index];
    thread.has_heartbeat |= other.threads_[index].has_heartbeat;
    std::ranges::transform(thread.pauses, other.threads_[index].pauses, thread.pauses.begin(),
                           std::plus());
  }
  clock_.merge(other.clock_, [&](std::size_t thread, std::uint64_t start, std::uint64_t end) {
    ++threads_[thread].pauses[Distribution::bucket_of(end - start, kPauseBits)];
  });
  events_ += other.events_;
  inner_lost_events_ += other.inner_lost_events_;
  has_dropped_ |= other.has_dropped_;
}

// The median by time. Longer pauses than any request are idleness, and a few of the rest may be
// most of a short trace.
std::uint64_t Survey::OfThread::usual_pause(std::uint64_t slowest_request) const {
  std::vector<double> time(Distribution::bucket_of(slowest_request, kPauseBits) + 1);
  std::uint64_t to_skip = 8;
  for (std::size_t bucket = time.size(); bucket-- > 0;) {
    const std::uint64_t skipped = std::min(to_skip, pauses[bucket]);
    to_skip -= skipped;
    time[bucket] = static_cast<double>(pauses[bucket] - skipped) *
                   static_cast<double>(Distribution::floor_of(bucket, kPauseBits));
  }
  std::partial_sum(time.begin(), time.end(), time.begin());
  const auto median = std::ranges::lower_bound(time, time.back() / 2) - time.begin();
  return std::midpoint(Distribution::floor_of(median, kPauseBits),
                       Distribution::floor_of(median + 1, kPauseBits));
}

Plan Survey::plan_for(std::uint16_t type, std::uint64_t long_types, const model::TimeScale& scale,
                      const WhyRequest& request) const {
  const OfType& seen = *types_[type];
  const model::Statistics all = seen.latencies.statistics();
  Plan plan{.type = type, .count = all.count, .p50_ns = all.p50_ns};
  // The long types share the memory that one would have.
  const std::uint64_t sharers = all.count > kMostDelays ? long_types : 1;
  const auto part = static_cast<double>(all.count) * (100 - request.percentile) / 100;
  plan.tail_count = request.above_ns
                        ? count_above(seen.latencies, *request.above_ns)
                        : std::max(static_cast<std::uint64_t>(part + 1e-6), kLeastTail);
  plan.tail_count = std::min({plan.tail_count, kMostTail, all.count - 1});
  plan.threshold = scale.ticks(seen.latencies.at_rank(all.count - plan.tail_count));
  const std::uint64_t sampled = kMostSampled / sharers;
  plan.sample_below = all.count <= sampled ? UINT64_MAX : UINT64_MAX / all.count * sampled;

  std::vector<std::size_t> order(seen.times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t place) { return seen.places.keys()[place].bits(); });
  std::vector<std::pair<std::uint64_t, std::uint64_t>> excesses;
  for (const std::size_t place : order) {
    std::ignore = plan.places.number(seen.places.keys()[place]);
    const std::uint64_t typical = median_with_zeros(seen.times[place], all.count);
    plan.typical.push_back(typical);
    plan.visitors.push_back(seen.times[place].count());
    for (const Distribution::Bin& bin : seen.times[place].histogram(kFinestBins)) {
      if (bin.to_ns > typical && bin.count != 0)
        excesses.emplace_back(bin.to_ns - typical, bin.count);
    }
  }
  plan.places.close();
  const std::uint64_t median = scale.ticks(all.p50_ns);
  plan.least_delay = std::max({median, (plan.threshold - std::min(plan.threshold, median)) / 4,
                               least_excess_of_most(std::move(excesses), kMostDelays / sharers)});
  for (const OfThread& thread : threads_) {
    const std::uint64_t usual =
        std::min(thread.usual_pause(scale.ticks(all.max_ns)), UINT64_MAX / 10);
    plan.has_heartbeat.push_back(thread.has_heartbeat);
    plan.least_silence.push_back(thread.has_heartbeat ? UINT64_MAX
                                                      : std::max(plan.least_delay, 10 * usual));
  }
  return plan;
}

Plans Survey::snapshot(const core::Reader& reader, const WhyRequest& request) const {
  Plans result;
  const auto long_types = static_cast<std::uint64_t>(std::ranges::count_if(
      types_, [](const auto& type) { return type && type->latencies.count() > kMostDelays; }));
  bool has_left_out = has_dropped_;
  for (std::size_t index = 0; index < types_.size(); ++index) {
    if (!types_[index]) continue;
    const auto type = static_cast<std::uint16_t>(index);
    Remark remark;
    remark.root = type_name(reader.schema(), type);
    remark.complete = types_[type]->latencies.count();
    remark.cut = types_[type]->cut;
    remark.lost_events = inner_lost_events_;
    const bool is_few = remark.complete < Diagnosis::kLeastRequests;
    const bool is_lossy = is_heavy_loss(remark.complete, remark.cut, events_, inner_lost_events_);
    remark.kind = is_few ? Remark::Kind::few : Remark::Kind::loss;
    if (is_few || is_lossy) result.remarks.push_back(remark);
    if (!is_few) result.plans.push_back(plan_for(type, long_types, reader.scale(), request));
    has_left_out |= types_[type]->places.has_overflowed();
  }
  for (Remark& remark : result.remarks) remark.is_aside = !result.plans.empty();
  if (result.plans.empty() && result.remarks.empty()) {
    result.remarks.emplace_back().kind = Remark::Kind::few;
  } else if (has_left_out) {
    Remark& remark = result.remarks.emplace_back();
    remark.kind = Remark::Kind::left_out;
    remark.what = "the shortest of an object's descendants past 8192, or places past 1024";
  }
  return result;
}

}  // namespace shmtrace::analysis::why
