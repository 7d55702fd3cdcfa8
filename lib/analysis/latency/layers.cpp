#include "analysis/latency/layers.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace shmtrace::analysis {
namespace {

std::vector<ValueGroup> finish_groups(LayerTally& tally, const model::Schema& schema,
                                      const Grouping& grouping) {
  std::vector<std::uint32_t> numbers;
  for (const auto& [number, group] : tally.groups) numbers.push_back(number);
  std::ranges::sort(numbers, [&](std::uint32_t a, std::uint32_t b) {
    if (std::min(a, b) <= Grouping::kOtherValues) return a > b;
    return grouping.value_of(a) < grouping.value_of(b);
  });
  std::vector<ValueGroup> groups;
  for (const std::uint32_t number : numbers) {
    groups.push_back({std::move(tally.group(number)).finish(schema), grouping.value_of(number),
                      number == Grouping::kOtherValues});
  }
  return groups;
}

}  // namespace

LayerTally& LayerTallies::add(const model::Tracepoint& event, std::uint16_t parent_type) {
  layers_.push_back({layers_.size(), &event, parent_type});
  by_types_[key_of(event.type, parent_type)] = &layers_.back();
  return layers_.back();
}

std::vector<std::size_t> LayerTallies::outermost_first() const {
  std::vector<std::size_t> by_count(layers_.size());
  std::iota(by_count.begin(), by_count.end(), 0);
  std::ranges::stable_sort(by_count, std::greater(),
                           [&](std::size_t index) { return layers_[index].all.complete(); });
  std::vector<std::vector<std::size_t>> children(layers_.size());
  std::vector<std::size_t> waiting;  // A stack, so the busiest goes in last.
  for (auto index = by_count.rbegin(); index != by_count.rend(); ++index) {
    if (layers_[*index].origins.empty()) waiting.push_back(*index);
    for (const auto& origin : layers_[*index].origins) children[origin.first].push_back(*index);
  }
  std::vector<std::size_t> order;
  std::vector<bool> is_placed(layers_.size());
  while (!waiting.empty()) {
    const std::size_t index = waiting.back();
    waiting.pop_back();
    if (is_placed[index]) continue;
    is_placed[index] = true;
    order.push_back(index);
    waiting.insert(waiting.end(), children[index].begin(), children[index].end());
  }
  return order;
}

void LayerTallies::finish(const core::Reader& reader, const Grouping* grouping,
                          Latencies& result) && {
  constexpr std::size_t kLeftOut = SIZE_MAX;
  const model::Schema& schema = reader.schema();
  std::vector<std::size_t> places(layers_.size(), kLeftOut);
  for (const std::size_t index : outermost_first()) {
    LayerTally& tally = layers_[index];
    const std::uint16_t type = tally.first_event->type;
    Layer layer{std::move(tally.all).finish(schema), schema.types()[type]};
    if (std::accumulate(layer.outcomes.begin(), layer.outcomes.end(), std::uint64_t{0}) == 0) {
      continue;
    }
    if (tally.parent_type != model::kNoType) layer.parent = schema.types()[tally.parent_type];
    layer.first_event = tally.first_event->name;
    layer.has_end = schema.has_end(type);
    layer.is_doubtful = (reader.objects().doubtful_types() & abi::type_bit(layer.type.prefix)) != 0;
    if (grouping != nullptr) layer.groups = finish_groups(tally, schema, *grouping);
    layer.heat = std::move(tally.heat);
    places[index] = result.layers.size();
    result.layers.push_back(std::move(layer));
  }
  for (const LayerTally& tally : layers_) {
    for (const auto& [parent, after] : tally.origins) {
      if (places[tally.index] == kLeftOut || places[parent] == kLeftOut) continue;
      result.layers[places[tally.index]].origins.emplace(places[parent], after->name);
    }
  }
  for (Timeline& timeline : result.slowest) timeline.layer = places[timeline.layer];
  for (OpenObject& object : result.open) object.layer = places[object.layer];
}

}  // namespace shmtrace::analysis
