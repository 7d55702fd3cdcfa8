#include "analysis/latency/analysis.hpp"

#include <algorithm>

namespace shmtrace::analysis {

model::LifeParts LatencyAnalysis::parts_for(const LatencyRequest& request) noexcept {
  return {.stages = true,
          .fields = request.open != 0,
          .ancestors = request.slowest != 0,
          .labels = !request.by.empty()};
}

LatencyAnalysis::LatencyAnalysis(LatencyRequest request, std::shared_ptr<Grouping> grouping)
    : request_(std::move(request)), grouping_(std::move(grouping)), layers_(request_.slowest) {
  if (grouping_ && grouping_->is_of_one_type()) relatives_.emplace();
}

LatencyAnalysis::LatencyAnalysis(core::Reader& reader, const LatencyRequest& request)
    : LatencyAnalysis(
          request, request.by.empty() ? nullptr : std::make_shared<Grouping>(reader, request.by)) {
  if (!grouping_ || relatives_) return;
  reader.label_with(
      [grouping = grouping_](const model::Event& event) { return grouping->group_of(event); });
}

std::unique_ptr<core::Analysis> LatencyAnalysis::fresh() const {
  std::unique_ptr<LatencyAnalysis> made(new LatencyAnalysis(request_, grouping_));
  made->has_selected_ = has_selected_;
  made->totals_.first_tsc = totals_.first_tsc;  // The heat maps count from it.
  return made;
}

bool LatencyAnalysis::can_split() const {
  // Values are numbered in the order in which they come.
  return !grouping_ && (has_selected_ || !request_.wants_heat_map);
}

void LatencyAnalysis::take_other(const model::Schema& schema, const model::Event& event) {
  if (event.kind == model::Kind::stall)
    totals_.longest_stall_ticks = std::max(totals_.longest_stall_ticks, event.number(0));
  if (!schema.may_have_objects(*event.thread)) return;
  if (event.kind != model::Kind::loss) {
    end_tsc_ = std::max(end_tsc_, event.tsc);
  } else if (event.is_selected) {
    totals_.lost_events += event.loss().count;
    if (++totals_.loss_count > Latencies::kMostLosses) return;
    totals_.losses.push_back({*event.thread, event.loss()});
  }
}

void LatencyAnalysis::add_extras(const model::Life& life, LayerTally& layer,
                                 const model::TimeScale& scale) {
  totals_.missing_waits.add(life);
  if (grouping_) layer.group(relatives_ ? relatives_->group_of(life) : life.label).add(life, scale);
  if (life.outcome != model::Outcome::complete) return;
  if (request_.slowest != 0) layer.slowest.offer(life);
  if (request_.wants_heat_map) {
    layer.heat.add(scale.ns(life.last_tsc - std::min(life.last_tsc, totals_.first_tsc)),
                   scale.ns(life.ticks()));
  }
}

void LatencyAnalysis::add_open(const model::Life& life, const core::Reader& reader) {
  const model::Schema& schema = reader.schema();
  if (!schema.has_end(life.type()) || ++totals_.open_count > request_.open) return;
  const model::Event owned = life.fields.last_owned();
  open_.push_back({{.name = name_object(schema, life.id, life.begin_tsc),
                    .begin_tsc = life.begin_tsc,
                    .last_tsc = life.last_tsc,
                    .last_event = life.last->name,
                    .lcore = life.last_thread->lcore,
                    .owner = owned.tracepoint != nullptr ? owner_name(owned) : "",
                    .parent = life.parent ? schema.name_of(life.parent) : ""},
                   {life.pooled_type(), schema.pooled(life.parent_type())}});
}

void LatencyAnalysis::consume(const core::Reader& reader, const model::Batch& batch) {
  totals_.events += batch.events.size() - batch.others.size();
  totals_.objects += batch.finished.size();
  if (reader.schema().process_count() > 1 && reader.schema().has_remote_parents())
    remote_.consume(reader, batch, grouping_ && grouping_->is_by_process());
  end_tsc_ = std::max(end_tsc_, batch.latest_tsc);
  for (const model::Event* event : batch.others) take_other(reader.schema(), *event);
  if (!has_selected_) [[unlikely]] {
    const auto first = std::ranges::find_if(batch.events, [](const model::Event& event) {
      return event.is_selected && event.life != nullptr;
    });
    has_selected_ = first != batch.events.end();
    if (has_selected_) totals_.first_tsc = first->life->begin_tsc;
  }
  if (relatives_) relatives_->take(reader, batch, *grouping_);
  const model::TimeScale scale = reader.scale();
  const core::Query& query = reader.query();
  const bool reads_all = !query.since && !query.until && !query.object;
  const bool has_extras =
      reader.schema().has_waits() || grouping_ || request_.slowest != 0 || request_.wants_heat_map;
  for (const model::Life* life : batch.finished) {
    if (!life->is_selected) {
      if (reads_all)
        static_cast<void>(layers_.of(*life, reader.schema()));  // For the order of the layers.
      continue;
    }
    totals_.last_tsc = std::max(totals_.last_tsc, life->last_tsc);
    LayerTally& layer = layers_.of(*life, reader.schema());
    layer.all.add(*life, scale);
    if (has_extras) add_extras(*life, layer, scale);
    if (life->outcome == model::Outcome::open) [[unlikely]] {
      add_open(*life, reader);
    }
  }
}

void LatencyAnalysis::merge(Analysis&& later) {
  const auto& other = static_cast<const LatencyAnalysis&>(later);
  layers_.merge(other.layers_);
  if (!std::exchange(has_selected_, has_selected_ || other.has_selected_)) {
    totals_.first_tsc = other.totals_.first_tsc;
  }
  totals_.events += other.totals_.events;
  totals_.objects += other.totals_.objects;
  totals_.last_tsc = std::max(totals_.last_tsc, other.totals_.last_tsc);
  totals_.open_count += other.totals_.open_count;
  totals_.lost_events += other.totals_.lost_events;
  totals_.missing_waits.merge(other.totals_.missing_waits);
  totals_.loss_count += other.totals_.loss_count;
  for (const LostStretch& loss : other.totals_.losses) {
    if (totals_.losses.size() < Latencies::kMostLosses) totals_.losses.push_back(loss);
  }
  end_tsc_ = std::max(end_tsc_, other.end_tsc_);
  totals_.longest_stall_ticks =
      std::max(totals_.longest_stall_ticks, other.totals_.longest_stall_ticks);
  open_.insert(open_.end(), other.open_.begin(), other.open_.end());
}

void LatencyAnalysis::merge_processes(Analysis&& others) {
  auto& other = static_cast<LatencyAnalysis&>(others);
  if (has_selected_ && other.has_selected_)
    totals_.first_tsc = std::min(totals_.first_tsc, other.totals_.first_tsc);
  std::vector<LostStretch> losses = std::exchange(other.totals_.losses, {});
  merge(std::move(others));
  // Of each list, the earliest are kept.
  totals_.losses.insert(totals_.losses.end(), losses.begin(), losses.end());
  std::ranges::stable_sort(totals_.losses, {},
                           [](const LostStretch& each) { return each.loss.from; });
  totals_.losses.resize(std::min<std::size_t>(totals_.losses.size(), Latencies::kMostLosses));
  std::ranges::stable_sort(open_, {}, [](const Open& each) { return each.object.begin_tsc; });
  open_.resize(std::min<std::size_t>(open_.size(), request_.open));
}

Latencies LatencyAnalysis::snapshot(const core::Reader& reader,
                                    std::map<LayerKey, std::size_t>& places) const {
  Latencies result = totals_;
  result.scale = reader.scale();
  result.by = request_.by;
  result.remote = remote_.snapshot(reader.schema());
  result.has_unread_objects = reader.outlines_objects();
  places = layers_.snapshot(reader, grouping_.get(), result);
  for (Layer& layer : result.layers) {
    if (!request_.wants_heat_map) break;
    layer.heat.reach(
        result.scale.ns(result.last_tsc - std::min(result.last_tsc, result.first_tsc)));
  }
  for (const Open& open : open_) {
    OpenObject& object = result.open.emplace_back(open.object);
    object.layer = places.at(open.layer);
    object.age_ns = result.scale.ns(end_tsc_ - object.begin_tsc);
    object.idle_ns = result.scale.ns(end_tsc_ - object.last_tsc);
  }
  return result;
}

Latencies LatencyAnalysis::snapshot(const core::Reader& reader) const {
  std::map<LayerKey, std::size_t> places;
  return snapshot(reader, places);
}

Latencies LatencyAnalysis::with_slowest(const core::Reader& reader) const {
  std::map<LayerKey, std::size_t> places;
  Latencies result = snapshot(reader, places);
  std::vector<SlowObject> candidates;
  for (const auto& [key, place] : places) {
    for (const SlowObject& object : layers_.all().at(key).slowest.kept()) {
      candidates.emplace_back(object).layer = place;
    }
  }
  result.slowest = timelines_of(choose_slowest(std::move(candidates), request_.slowest), reader,
                                totals_.longest_stall_ticks);
  return result;
}

std::uint64_t Latencies::count(model::Outcome outcome) const noexcept {
  std::uint64_t sum = 0;
  for (const Layer& layer : layers) sum += layer.count(outcome);
  return sum;
}

Latencies measure_latency(const core::TraceSet& traces, const core::Query& query,
                          const LatencyRequest& request) {
  // A stall is stamped at its end, which may be long after any selected object's.
  const auto coverage =
      request.slowest != 0 ? core::Coverage::everything : core::Coverage::selected_objects;
  core::Reader reader(traces, query, LatencyAnalysis::parts_for(request), coverage);
  LatencyAnalysis analysis(reader, request);
  run_pass(reader, {&analysis});
  return analysis.with_slowest(reader);
}

}  // namespace shmtrace::analysis
