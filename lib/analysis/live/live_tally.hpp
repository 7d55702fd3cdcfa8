// Adds up what one running process does, an interval at a time.
#pragma once

#include <optional>

#include "analysis/latency/analysis.hpp"
#include "analysis/live/reading.hpp"
#include "model/address_map.hpp"
#include "model/owner_cache.hpp"

namespace shmtrace::analysis {

/// Its latencies are LatencyAnalysis's, so the intervals add up to what `latency` shows.
class LiveTally {
 public:
  /// Detail is the depths and the owners, which cost some time for each object.
  [[nodiscard]] static model::LifeParts parts_for(bool wants_detail) noexcept {
    return {.stages = true, .fields = wants_detail};
  }

  LiveTally(core::Reader& reader, bool wants_detail);

  void consume(const model::Batch& batch);
  /// What a ring has overwritten by `tsc`, before it is first read, is then no loss.
  void forgive_until(std::uint64_t tsc) noexcept { forgiven_until_ = tsc; }
  /// Adds the interval to `reading`, and starts the next. Every event before `now` is consumed.
  void take(Reading& reading, std::uint64_t now, bool is_running);

 private:
  struct Gauge {
    NamePair name;
    double level = 0;
    bool is_fresh = true;
  };

  [[nodiscard]] NamePair name_of(LayerKey layer) const;
  [[nodiscard]] std::uint64_t ticks_within(const model::Life& life, std::uint64_t until) const;
  void add_other(const model::Event& event);
  void add_level(const model::Event& event);
  void add_detail(const model::Life& life);
  [[nodiscard]] std::uint32_t number_owner(const model::Event& event);
  void take_latencies(Reading& reading);
  void take_open(Reading& reading, std::uint64_t now);
  void take_detail(Reading& reading);
  void take_gauges(Reading& reading);

  core::Reader& reader_;
  bool wants_detail_;
  std::uint64_t forgiven_until_ = 0;
  std::uint64_t start_tsc_ = 0;
  std::uint64_t latest_tsc_ = 0;
  Reading counts_;
  std::optional<LatencyAnalysis> latency_;
  std::map<NamePair, bool> doubtful_;  ///< Every layer so far.

  std::size_t tracepoints_seen_ = 0;
  bool has_gauges_ = false;
  model::AddressMap<Gauge> gauges_;  ///< By tracepoint and owner.

  std::map<LayerKey, double> busy_ticks_;
  model::OwnerCache<std::uint32_t> owner_numbers_;
  std::map<std::string, std::uint32_t> owner_names_;
  model::AddressMap<model::Distribution> by_owner_;  ///< By type and the owner's number.
};

}  // namespace shmtrace::analysis
