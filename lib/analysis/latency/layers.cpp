#include "analysis/latency/layers.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "model/inference.hpp"

namespace shmtrace::analysis {
namespace {

std::vector<ValueGroup> groups_of(const LayerTally& tally, const model::Schema& schema,
                                  const Grouping& grouping) {
  std::vector<std::uint32_t> numbers;
  for (const auto& [number, group] : tally.groups) numbers.push_back(number);
  std::ranges::sort(numbers, [&](std::uint32_t a, std::uint32_t b) {
    if (std::min(a, b) <= Grouping::kOtherValues) return a > b;
    return grouping.value_of(a) < grouping.value_of(b);
  });
  std::vector<ValueGroup> groups;
  for (const std::uint32_t number : numbers) {
    groups.push_back({tally.groups.at(number).snapshot(schema), grouping.value_of(number),
                      number == Grouping::kOtherValues});
  }
  return groups;
}

}  // namespace

LayerTally& LayerTallies::at(LayerKey key) {
  return layers_.try_emplace(key, LayerTally{.slowest = SlowestObjects(slowest_)}).first->second;
}

LayerTally*& LayerTallies::add_type(std::uint16_t type) {
  recent_.resize(type + 1);
  return recent_[type].second;
}

void LayerTallies::add_origin(LayerTally& layer, const LayerTally::Origin& origin,
                              const model::Schema& schema) {
  layer.last_origin = origin;
  const LayerKey parent(origin.first.first, schema.pooled(origin.first.second));
  layer.origins.emplace(parent, &schema.tracepoints()[origin.second->pooled_index]);
  at(parent);  // It has a place in the order, even if none of its objects is selected.
}

void LayerTallies::merge(const LayerTallies& later) {
  for (const auto& [key, from] : later.layers_) {
    LayerTally& to = at(key);
    to.first_begin_tsc = std::min(to.first_begin_tsc, from.first_begin_tsc);
    to.all.merge(from.all);
    for (const auto& [number, group] : from.groups) to.group(number).merge(group);
    to.heat.merge(from.heat);
    to.slowest.merge(from.slowest);
    to.origins.insert(from.origins.begin(), from.origins.end());
  }
}

std::vector<LayerKey> LayerTallies::outermost_first() const {
  std::vector<LayerKey> busiest_last;
  for (const auto& [key, layer] : layers_) busiest_last.push_back(key);
  std::ranges::sort(busiest_last, std::greater(), [&](LayerKey key) {
    const LayerTally& layer = layers_.at(key);
    return std::tuple(UINT64_MAX - layer.all.complete(), layer.first_begin_tsc, key);
  });
  std::map<LayerKey, std::vector<LayerKey>> children;
  std::vector<LayerKey> waiting = busiest_last;  // A stack. These catch what no root leads to.
  for (const LayerKey& key : busiest_last) {
    const auto& origins = layers_.at(key).origins;
    if (origins.empty()) waiting.push_back(key);
    for (const auto& origin : origins) children[origin.first].push_back(key);
  }
  std::vector<LayerKey> order;
  std::set<LayerKey> placed;
  while (!waiting.empty()) {
    const LayerKey key = waiting.back();
    waiting.pop_back();
    if (!placed.insert(key).second) continue;
    order.push_back(key);
    waiting.insert(waiting.end(), children[key].begin(), children[key].end());
  }
  return order;
}

std::map<LayerKey, std::size_t> LayerTallies::snapshot(const core::Reader& reader,
                                                       const Grouping* grouping,
                                                       Latencies& result) const {
  const model::Schema& schema = reader.schema();
  std::map<LayerKey, std::size_t> places;
  for (const LayerKey& key : outermost_first()) {
    const LayerTally& tally = layers_.at(key);
    Layer layer{tally.all.snapshot(schema), type_name(schema, key.first)};
    if (std::accumulate(layer.outcomes.begin(), layer.outcomes.end(), std::uint64_t{0}) == 0) {
      continue;
    }
    if (key.second != model::kNoType) layer.parent = type_name(schema, key.second);
    layer.has_end = schema.has_end(key.first);
    const auto types = static_cast<std::uint16_t>(schema.types().size());
    for (std::uint16_t type = key.first; type < types; ++type) {
      layer.may_hide_loss |=
          schema.pooled(type) == key.first &&
          model::may_hide_loss(schema.info_of(schema.process_of(type)), layer.type.prefix);
    }
    layer.is_doubtful =
        layer.may_hide_loss || (reader.doubtful_types() & abi::type_bit(layer.type.prefix)) != 0;
    if (grouping != nullptr) layer.groups = groups_of(tally, schema, *grouping);
    layer.heat = tally.heat;
    places[key] = result.layers.size();
    result.layers.push_back(std::move(layer));
  }
  for (const auto& [key, place] : places) {
    for (const auto& [parent, after] : layers_.at(key).origins) {
      if (places.contains(parent))
        result.layers[place].origins.emplace(places[parent], after->name);
    }
  }
  return places;
}

}  // namespace shmtrace::analysis
