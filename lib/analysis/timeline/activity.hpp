// Rate, depth, latency, gauges, stalls and losses, interval by interval.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/common/layer_name.hpp"
#include "model/time_scale.hpp"
#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::analysis {

struct LayerInterval {
  std::uint64_t begun = 0;      ///< Whatever became of them.
  std::uint64_t completed = 0;  ///< The percentiles are of these.
  /// Of the objects that completed, then or later. The mean is over the whole interval.
  double depth_mean = 0;
  std::uint64_t depth_max = 0;
  std::uint64_t p50_ns = 0;
  std::uint64_t p99_ns = 0;
  std::uint64_t max_ns = 0;
};

/// Of the values that were written in it.
struct GaugeInterval {
  std::uint64_t count = 0;
  double min = 0;
  double max = 0;
  double sum = 0;

  [[nodiscard]] double mean() const noexcept { return sum / static_cast<double>(count); }
};

/// Of all selected threads together.
struct ThreadsInterval {
  std::uint64_t stalls = 0;  ///< That began in it.
  std::uint64_t stalled_ns = 0;
  std::uint64_t lost = 0;  ///< The events of the losses that began in it.
  bool has_gap = false;
};

/// Every series has the same intervals, which start at multiples of their length.
struct Activity {
  static constexpr std::size_t kMostIntervals = 100'000;
  static constexpr std::size_t kMostGauges = 256;

  struct OfLayer : LayerName {
    std::vector<LayerInterval> intervals = {};
  };
  struct Gauge {
    std::string name;
    std::string owner;
    std::vector<GaugeInterval> intervals = {};
  };

  model::TimeScale scale{1};
  std::uint64_t interval_ns = 1;
  std::int64_t first_start_ns = 0;  ///< As dumps count time, like the next two.
  std::int64_t first_event_ns = 0;
  std::int64_t last_event_ns = 0;
  std::vector<OfLayer> layers = {};  ///< Those without a parent first, then the busiest.
  std::vector<Gauge> gauges = {};
  std::vector<ThreadsInterval> threads = {};
  std::uint64_t values_left_out = 0;  ///< Of gauges past the most.

  [[nodiscard]] std::size_t size() const noexcept { return threads.size(); }
  [[nodiscard]] std::int64_t start_ns(std::size_t interval) const noexcept {
    return first_start_ns + static_cast<std::int64_t>(interval * interval_ns);
  }
  /// The part of an interval that lies within the trace: 1, but for the first and the last.
  [[nodiscard]] double coverage(std::size_t interval) const noexcept;
};

/// The shortest of 1, 2 or 5 times a power of ten that cuts `span_ns` into at most `most`
/// intervals.
[[nodiscard]] std::uint64_t round_interval(std::uint64_t span_ns, std::size_t most) noexcept;
/// From the first selected event of an application to the last. It reads the traces.
[[nodiscard]] std::uint64_t selected_span_ns(const core::TraceSet& traces,
                                             const core::Query& query);

/// `types` are as for choose_types(). Throws UsageError, also for too many intervals.
[[nodiscard]] Activity measure_activity(const core::TraceSet& traces, const core::Query& query,
                                        std::uint64_t interval_ns,
                                        const std::vector<std::string>& types = {});

}  // namespace shmtrace::analysis
