// Adds up the tracker's finished objects into Latencies.
#pragma once

#include "analysis/latency/layers.hpp"
#include "analysis/latency/relatives.hpp"
#include "read/core/pass.hpp"

namespace shmtrace::analysis {

/// Its memory depends on the layers and stages, not on the number of objects.
class LatencyAnalysis : public core::Analysis {
 public:
  /// What the reader must keep.
  [[nodiscard]] static model::LifeParts parts_for(const LatencyRequest& request) noexcept;

  /// Before the reader's first batch. Throws UsageError for a wrong field.
  LatencyAnalysis(core::Reader& reader, const LatencyRequest& request);

  void consume(const core::Reader& reader, const model::Batch& batch) override;
  [[nodiscard]] std::unique_ptr<Analysis> fresh() const override;
  void merge(Analysis&& later) override;
  [[nodiscard]] bool can_split() const override;
  [[nodiscard]] bool can_take_processes_apart() const override {
    return !grouping_ && !request_.wants_heat_map;
  }
  void merge_processes(Analysis&& others) override;

  /// Without the timelines of the slowest objects, which take another look at the trace.
  [[nodiscard]] Latencies snapshot(const core::Reader& reader) const;
  /// With them. For a trace that has been read to its end.
  [[nodiscard]] Latencies with_slowest(const core::Reader& reader) const;

 private:
  struct Open {
    OpenObject object;
    LayerKey layer;
  };

  LatencyAnalysis(LatencyRequest request, std::shared_ptr<Grouping> grouping);

  void take_other(const model::Schema& schema, const model::Event& event);
  void add_extras(const model::Life& life, LayerTally& layer, const model::TimeScale& scale);
  void add_open(const model::Life& life, const core::Reader& reader);
  Latencies snapshot(const core::Reader& reader, std::map<LayerKey, std::size_t>& places) const;

  LatencyRequest request_;
  std::shared_ptr<Grouping> grouping_;  ///< Shared, so that all parts number the values alike.
  std::optional<Relatives> relatives_;  ///< In place of Life::label, for a field of one type.
  LayerTallies layers_;
  RemoteCallTally remote_;  ///< Several processes are read in one part, so it is never merged.
  Latencies totals_;
  bool has_selected_ = false;
  std::uint64_t end_tsc_ = 0;
  std::vector<Open> open_;
};

}  // namespace shmtrace::analysis
