#include "analysis/live/live_tally.hpp"

#include <algorithm>

#include "analysis/common/gauge_level.hpp"

namespace shmtrace::analysis {
namespace {

constexpr std::size_t kMostGauges = 1024;
constexpr std::size_t kMostOwners = 1024;

}  // namespace

LiveTally::LiveTally(core::Reader& reader, bool wants_detail)
    : reader_(reader), wants_detail_(wants_detail) {
  latency_.emplace(reader_, LatencyRequest());
}

NamePair LiveTally::name_of(LayerKey layer) const {
  const model::Schema& schema = reader_.schema();
  return {schema.title_of(layer.first),
          layer.second == model::kNoType ? "" : schema.title_of(layer.second)};
}

std::uint64_t LiveTally::ticks_within(const model::Life& life, std::uint64_t until) const {
  return until - std::min(until, std::max(life.begin_tsc, start_tsc_));
}

void LiveTally::add_other(const model::Event& event) {
  if (event.kind == model::Kind::loss || !event.thread->is_application()) --counts_.events;
  if (!event.thread->is_application() || !reader_.selector().includes(*event.thread)) return;
  if (event.kind == model::Kind::loss) {
    const model::Loss loss = event.loss();
    if (loss.from != 0 || loss.until > forgiven_until_) counts_.lost += loss.count;
  } else if (event.kind == model::Kind::stall) {
    // A filter on objects would hide every stall, so only the lcore selects them.
    const std::uint64_t ns = reader_.scale().ns(event.number(0));
    ++counts_.stalls;
    counts_.stalled_ns += ns;
    counts_.longest_stall_ns = std::max(counts_.longest_stall_ns, ns);
  }
}

void LiveTally::add_level(const model::Event& event) {
  const std::uint64_t key = std::uint64_t{event.tracepoint->index} << 32 | event.owner;
  auto gauge = gauges_.find(key);
  if (gauge == gauges_.end()) {
    if (gauges_.size() == kMostGauges) {
      ++counts_.left_out;
      return;
    }
    gauge = gauges_.emplace(key, Gauge{{event.tracepoint->name, owner_name(event)}}).first;
  }
  gauge.value().level = level_of(event);
  gauge.value().is_fresh = true;
}

std::uint32_t LiveTally::number_owner(const model::Event& event) {
  std::string name = owner_name(event);
  if (owner_names_.size() >= kMostOwners && !owner_names_.contains(name)) name = kOtherNames;
  return owner_names_.try_emplace(name, static_cast<std::uint32_t>(owner_names_.size()))
      .first->second;
}

void LiveTally::add_detail(const model::Life& life) {
  constexpr std::uint32_t kExactValues = 256;
  busy_ticks_[{life.type(), life.parent_type()}] +=
      static_cast<double>(ticks_within(life, life.last_tsc));
  const model::Event owned = life.fields.first_owned();
  if (owned.tracepoint == nullptr) return;
  const std::uint32_t number =
      owner_numbers_.get(owned, [this](const model::Event& each) { return number_owner(each); });
  by_owner_.try_emplace(std::uint64_t{life.type()} << 32 | number, kExactValues)
      .first.value()
      .add(reader_.scale().ns(life.ticks()));
}

void LiveTally::consume(const model::Batch& batch) {
  latency_->consume(reader_, batch);
  counts_.events += batch.events.size();
  if (!batch.events.empty()) latest_tsc_ = batch.events.back().tsc;
  for (const model::Event* event : batch.others) add_other(*event);
  for (const auto& all = reader_.schema().tracepoints(); tracepoints_seen_ < all.size();)
    has_gauges_ |= all[tracepoints_seen_++].form == catalog::Form::gauge;
  if (has_gauges_) {
    for (const model::Event& event : batch.events) {
      if (event.is_selected && has_level(event)) add_level(event);
    }
  }
  if (!wants_detail_) return;
  for (const model::Life* life : batch.finished) {
    if (life->is_selected && life->outcome == model::Outcome::complete) add_detail(*life);
  }
}

void LiveTally::take_latencies(Reading& reading) {
  for (const Layer& from : latency_->snapshot(reader_).layers) {
    const NamePair name(from.type.title, from.parent ? from.parent->title : "");
    doubtful_[name] = from.is_doubtful;
    LayerReading& layer = reading.layers[name];
    for (std::size_t i = 0; i < layer.outcomes.size(); ++i) layer.outcomes[i] += from.outcomes[i];
    layer.total.add(from.total);
    for (const Stage& stage : from.stages)
      layer.stages[{stage.from, stage.to}].add(stage.durations);
  }
  latency_.emplace(reader_, LatencyRequest());
}

void LiveTally::take_open(Reading& reading, std::uint64_t now) {
  std::map<LayerKey, std::pair<std::uint64_t, std::uint64_t>> counts_and_ages;
  // A busy process has been read a little past `now`. Far past it, a timestamp is the caller's own.
  const bool is_just_past = latest_tsc_ - now < reader_.scale().rate() / 10;
  const std::uint64_t seen_until = is_just_past ? latest_tsc_ : now;
  reader_.tracker().for_each_open([&](const model::Life& life) {
    if (!life.is_selected || !reader_.schema().has_end(life.type()) ||
        reader_.tracker().is_cut(life)) {
      return;
    }
    const LayerKey key(life.type(), life.parent_type());
    auto& [count, age] = counts_and_ages[key];
    ++count;
    if (life.is_parked) return;
    age = std::max(age, std::max(seen_until, life.begin_tsc) - life.begin_tsc);
    if (wants_detail_) busy_ticks_[key] += static_cast<double>(ticks_within(life, now));
  });
  for (const auto& [key, open] : counts_and_ages) {
    doubtful_.try_emplace(name_of(key), false);
    LayerReading& layer = reading.layers[name_of(key)];
    layer.open += open.first;
    layer.oldest_open_ns = std::max(layer.oldest_open_ns, reader_.scale().ns(open.second));
  }
}

void LiveTally::take_detail(Reading& reading) {
  const double ns_per_tick = 1e9 / static_cast<double>(reader_.scale().rate());
  for (const auto& [key, ticks] : std::exchange(busy_ticks_, {}))
    reading.layers[name_of(key)].busy_ns += ticks * ns_per_tick;
  std::vector<const std::string*> names(owner_names_.size());
  for (const auto& [name, number] : owner_names_) names[number] = &name;
  for (const auto& [key, latencies] : by_owner_) {
    const std::string& type = reader_.schema().title_of(static_cast<std::uint16_t>(key >> 32));
    reading.owners[{*names[key & UINT32_MAX], type}].add(latencies);
  }
  by_owner_.clear();
  if (owner_names_.size() < kMostOwners / 2) return;
  owner_names_.clear();  // Most of them may be gone.
  owner_numbers_ = {};
}

void LiveTally::take_gauges(Reading& reading) {
  // Nothing says that an owner is gone, so a full table forgets the gauges that rest.
  const bool is_full = gauges_.size() == kMostGauges;
  for (auto gauge = gauges_.begin(); gauge != gauges_.end();) {
    if (!std::exchange(gauge.value().is_fresh, false) && is_full) {
      gauge = gauges_.erase(gauge);
      continue;
    }
    reading.gauges[gauge->second.name] += gauge->second.level;
    ++gauge;
  }
}

void LiveTally::take(Reading& reading, std::uint64_t now, bool is_running) {
  const Reading counts = std::exchange(counts_, {});
  reading.events += counts.events;
  reading.lost += counts.lost;
  reading.stalls += counts.stalls;
  reading.stalled_ns += counts.stalled_ns;
  reading.longest_stall_ns = std::max(reading.longest_stall_ns, counts.longest_stall_ns);
  reading.left_out += counts.left_out;
  take_latencies(reading);
  if (is_running) {
    reading.pids.push_back(reader_.info().process.pid);
    take_open(reading, now);
    take_gauges(reading);
  }
  take_detail(reading);
  for (const auto& [name, is_doubtful] : doubtful_) reading.layers[name].is_doubtful |= is_doubtful;
  start_tsc_ = now;
}

}  // namespace shmtrace::analysis
