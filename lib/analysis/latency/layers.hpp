// The layers of a trace while it is being read.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "analysis/latency/grouping.hpp"
#include "analysis/latency/latency.hpp"

namespace shmtrace::analysis {

struct LayerTally {
  std::size_t index;  ///< In the order in which they were met.
  const model::Tracepoint* first_event;
  std::uint16_t parent_type;
  Tally all{Distribution::kExactValues};
  std::map<std::uint32_t, Tally> groups = {};
  HeatMap heat = {};

  [[nodiscard]] Tally& group(std::uint32_t number) {
    constexpr std::uint32_t kExactValues = 256;  // There may be a thousand groups.
    return groups.try_emplace(number, kExactValues).first->second;
  }
  void add_origin(const LayerTally& parent, const model::Tracepoint& after) {
    const Origin origin{parent.index, &after};
    if (std::exchange(last_origin, origin) != origin) origins.insert(origin);
  }

  using Origin = std::pair<std::size_t, const model::Tracepoint*>;
  std::set<Origin> origins = {};
  Origin last_origin = {};
};

class LayerTallies {
 public:
  /// `parent_type` may be model::kNoType.
  [[nodiscard]] LayerTally& of(const model::Tracepoint& event, std::uint16_t parent_type) {
    const auto found = by_types_.find(key_of(event.type, parent_type));
    return found != by_types_.end() ? *found->second : add(event, parent_type);
  }

  /// Sets `result.layers` to those with a selected object, and renumbers what refers to them.
  void finish(const core::Reader& reader, const Grouping* grouping, Latencies& result) &&;

 private:
  static std::uint64_t key_of(std::uint16_t type, std::uint16_t parent_type) noexcept {
    return std::uint64_t{type} << 16 | parent_type;
  }
  LayerTally& add(const model::Tracepoint& event, std::uint16_t parent_type);
  [[nodiscard]] std::vector<std::size_t> outermost_first() const;

  std::deque<LayerTally> layers_;
  model::AddressMap<LayerTally*> by_types_;
};

}  // namespace shmtrace::analysis
