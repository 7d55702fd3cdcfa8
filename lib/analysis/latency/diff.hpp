// Which stages differ between two traces by more than chance.
#pragma once

#include <vector>

#include "analysis/latency/latency.hpp"

namespace shmtrace::analysis {

/// These point into the Latencies that were compared.
struct StageOfLayer {
  const Layer* layer = nullptr;
  const Stage* stage = nullptr;
};

struct Shift {
  std::string_view percentile;  ///< "p50", "p99" or "p999".
  std::uint64_t before_ns;
  std::uint64_t after_ns;
};

struct StageChange {
  StageOfLayer before;
  StageOfLayer after;
  std::vector<Shift> shifts;
  /// An inner layer, which runs during this stage, has changes that account for most of this one.
  bool is_inherited = false;
};

struct LayerChange {
  const Layer* before;
  const Layer* after;
  std::vector<Shift> shifts;
};

struct Comparison {
  std::vector<StageChange> changed;  ///< Largest first, but inherited ones last.
  std::vector<StageOfLayer> added;
  std::vector<StageOfLayer> removed;
  /// Layers whose whole latency changed. A new stage that is slow shows only here.
  std::vector<LayerChange> totals;
  std::size_t compared = 0;  ///< Stages that both have, with enough values to judge the median.
  std::size_t too_rare = 0;  ///< Those without.
};

/// The percentiles that moved by at least 20% and 1 us, and by more than sampling explains.
[[nodiscard]] std::vector<Shift> find_shifts(const model::Distribution& before,
                                             const model::Distribution& after);

[[nodiscard]] Comparison compare(const Latencies& before, const Latencies& after);

}  // namespace shmtrace::analysis
