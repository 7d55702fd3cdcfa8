// The layers of a trace while it is being read. Only selected objects are added.
#pragma once

#include <map>
#include <set>

#include "analysis/latency/grouping.hpp"
#include "analysis/latency/latency.hpp"

namespace shmtrace::analysis {

/// A type, and that of the parents or model::kNoType.
using LayerKey = std::pair<std::uint16_t, std::uint16_t>;

struct LayerTally {
  /// A parent's layer, and the last event of that parent before a child began.
  using Origin = std::pair<LayerKey, const model::Tracepoint*>;

  std::uint64_t first_begin_tsc = UINT64_MAX;
  Tally all{model::Distribution::kExactValues};
  std::map<std::uint32_t, Tally> groups = {};
  HeatMap heat = {};
  SlowestObjects slowest;
  std::set<Origin> origins = {};
  Origin last_origin = {};

  [[nodiscard]] Tally& group(std::uint32_t number) {
    constexpr std::uint32_t kExactValues = 256;  // There may be a thousand groups.
    return groups.try_emplace(number, kExactValues).first->second;
  }
};

class LayerTallies {
 public:
  /// Each layer keeps that many of its slowest objects.
  explicit LayerTallies(std::size_t slowest) noexcept : slowest_(slowest) {}
  LayerTallies(const LayerTallies&) = delete;
  LayerTallies& operator=(const LayerTallies&) = delete;

  /// Also notes where the object lies among the layers.
  [[nodiscard, gnu::always_inline]] LayerTally& of(const model::Life& life,
                                                   const model::Schema& schema) {
    const LayerKey key{life.pooled_type(), schema.pooled(life.parent_type())};
    LayerTally*& recent =
        key.first < recent_.size() ? recent_[key.first].second : add_type(key.first);
    if (recent == nullptr || recent_[key.first].first != key.second) [[unlikely]] {
      recent_[key.first] = {key.second, &at(key)};
    }
    LayerTally& layer = *recent;
    layer.first_begin_tsc = std::min(layer.first_begin_tsc, life.begin_tsc);
    if (!life.parent) return layer;
    const LayerTally::Origin origin{{key.second, life.grandparent_type}, life.parent_step};
    if (layer.last_origin != origin) [[unlikely]] {
      add_origin(layer, origin, schema);
    }
    return layer;
  }

  void merge(const LayerTallies& later);

  /// Sets `result.layers`, and returns the place there of each.
  std::map<LayerKey, std::size_t> snapshot(const core::Reader& reader, const Grouping* grouping,
                                           Latencies& result) const;
  [[nodiscard]] const std::map<LayerKey, LayerTally>& all() const noexcept { return layers_; }

 private:
  LayerTally& at(LayerKey key);
  LayerTally*& add_type(std::uint16_t type);
  void add_origin(LayerTally& layer, const LayerTally::Origin& origin, const model::Schema& schema);
  [[nodiscard]] std::vector<LayerKey> outermost_first() const;

  std::size_t slowest_;
  std::map<LayerKey, LayerTally> layers_;
  std::vector<std::pair<std::uint16_t, LayerTally*>> recent_;  ///< By type, with the parents' type.
};

}  // namespace shmtrace::analysis
