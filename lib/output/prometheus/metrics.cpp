#include "output/prometheus/metrics.hpp"

#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <mutex>

#include "output/prometheus/series.hpp"

namespace shmtrace::output {
namespace {

using model::Distribution;

constexpr std::size_t kMostApps = 64;
constexpr std::size_t kMostLayers = 128;
constexpr std::size_t kMostStages = 512;
constexpr std::size_t kMostGauges = 1024;

double in_seconds(double ns) { return ns / 1e9; }

/// Its buckets are bins of a Distribution, so every count is exact.
class Durations : public BoundedSeries<prometheus::Histogram> {
 public:
  /// Each doubling has 2^`bits` buckets.
  Durations(prometheus::Family<prometheus::Histogram>& family, std::vector<std::string> names,
            std::size_t most, unsigned bits)
      : BoundedSeries(family, std::move(names), most), bits_(bits) {
    constexpr std::uint64_t kShortestNs = 128;
    constexpr std::uint64_t kLongestNs = std::uint64_t{1} << 36;
    for (std::size_t bin = Distribution::bucket_of(kShortestNs, bits);
         bin <= Distribution::bucket_of(kLongestNs, bits); ++bin) {
      bounds_ns_.push_back(Distribution::floor_of(bin, bits) - 1);
      bounds_.push_back(in_seconds(static_cast<double>(bounds_ns_.back())));
    }
  }

  void add(LabelValues values, const Distribution& durations) {
    std::vector<double> counts(bounds_.size() + 1);
    for (const Distribution::Bin& bin : durations.histogram(bits_)) {
      counts[std::ranges::lower_bound(bounds_ns_, bin.to_ns) - bounds_ns_.begin()] +=
          static_cast<double>(bin.count);
    }
    of(std::move(values), bounds_).ObserveMultiple(counts, in_seconds(durations.sum_ns()));
  }

 private:
  unsigned bits_;
  std::vector<std::uint64_t> bounds_ns_;
  std::vector<double> bounds_;
};

class Counts : public BoundedSeries<prometheus::Counter> {
 public:
  using BoundedSeries::BoundedSeries;
  void add(LabelValues values, std::uint64_t count) {
    of(std::move(values)).Increment(static_cast<double>(count));
  }
};

}  // namespace

struct Metrics::Families : prometheus::Collectable {
  /// A page never shows half of an update.
  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    const std::lock_guard lock(mutex);
    return registry.Collect();
  }

  template <class Metric>
  prometheus::Family<Metric>& family(prometheus::detail::Builder<Metric> builder,
                                     const std::string& name, const char* help) {
    return builder.Name("shmtrace_" + name).Help(help).Register(registry);
  }
  Counts app_counts(const char* name, const char* help) {
    return {family(prometheus::BuildCounter(), name, help), {"app"}, kMostApps};
  }
  Levels layer_levels(const char* name, const char* help) {
    return {
        family(prometheus::BuildGauge(), name, help), {"app", "type", "parent_type"}, kMostLayers};
  }

  void add_layer(const LabelValues& labels, const analysis::LayerReading& layer) {
    objects.add(labels, layer.total);
    for (const auto& [events_of_stage, durations] : layer.stages) {
      stages.add({labels[0], labels[1], labels[2], events_of_stage.first, events_of_stage.second},
                 durations);
    }
    for (std::size_t i = 0; i < layer.outcomes.size(); ++i) {
      if (static_cast<model::Outcome>(i) == model::Outcome::complete) continue;
      incomplete.add({labels[0], labels[1], labels[2], std::string(model::kOutcomeNames[i])},
                     layer.outcomes[i]);
    }
    open.at(labels) += static_cast<double>(layer.open);
    double& age = oldest.at(labels);
    age = std::max(age, in_seconds(static_cast<double>(layer.oldest_open_ns)));
    double& doubt = doubtful.at(labels);
    if (layer.is_doubtful) doubt = 1;
  }

  void add_app(const std::string& app, const analysis::Reading& reading) {
    processes.at({app}) += static_cast<double>(reading.pids.size());
    events.add({app}, reading.events);
    lost.add({app}, reading.lost);
    failures.add({app}, reading.failures);
    stalls.add({app}, reading.stalls);
    stalled.of({app}).Increment(in_seconds(static_cast<double>(reading.stalled_ns)));
    overflows.Increment(static_cast<double>(reading.left_out));
    for (const auto& [types, layer] : reading.layers)
      add_layer({app, types.first, types.second}, layer);
    for (const auto& [names, level] : reading.gauges)
      gauges.at({app, names.first, names.second}) += level;
  }

  mutable std::mutex mutex;
  prometheus::Registry registry;
  Durations objects{family(prometheus::BuildHistogram(), "object_duration_seconds",
                           "From begin to end, of the objects that completed."),
                    {"app", "type", "parent_type"},
                    kMostLayers,
                    1};
  Durations stages{family(prometheus::BuildHistogram(), "stage_duration_seconds",
                          "Between two consecutive events of an object that completed."),
                   {"app", "type", "parent_type", "from", "to"},
                   kMostStages,
                   0};
  Counts incomplete{family(prometheus::BuildCounter(), "objects_incomplete_total",
                           "Objects that have no latency, and so are in no histogram."),
                    {"app", "type", "parent_type", "outcome"},
                    (model::kOutcomeNames.size() - 1) * kMostLayers};
  Levels open = layer_levels("objects_open", "Objects in flight.");
  Levels oldest = layer_levels("oldest_open_seconds", "The age of the oldest object in flight.");
  Levels doubtful =
      layer_levels("layer_doubtful", "1 if a begin may be paired with another object's end.");
  Levels gauges{family(prometheus::BuildGauge(), "gauge", "The latest value of a SHMTRACE_GAUGE."),
                {"app", "name", "owner"},
                kMostGauges};
  Levels processes{family(prometheus::BuildGauge(), "processes", "Processes that are being read."),
                   {"app"},
                   kMostApps};
  Counts events = app_counts("events_total", "Events that were read.");
  Counts lost = app_counts("events_lost_total", "Events that were dropped, or overwritten unread.");
  Counts failures = app_counts("read_failures_total", "Processes that could not be read.");
  Counts stalls = app_counts("stalls_total", "Stalls that heartbeat() wrote.");
  Counts stalled = app_counts("stall_seconds_total", "The time in those stalls.");
  prometheus::Counter& overflows = family(prometheus::BuildCounter(), "label_overflows_total",
                                          "Updates that found no room for their labels.")
                                       .Add({});
};

Metrics::Metrics() : families_(std::make_shared<Families>()) {}

void Metrics::add(const analysis::Readings& readings) {
  Families& all = *families_;
  const std::lock_guard lock(all.mutex);
  for (const auto& [app, reading] : readings) all.add_app(app, reading);
  for (Levels* levels : {&all.open, &all.oldest, &all.doubtful, &all.processes})
    levels->end_round(false);
  all.gauges.end_round(true);
  all.overflows.Increment(
      static_cast<double>(all.objects.take_overflows() + all.stages.take_overflows() +
                          all.gauges.take_overflows() + all.events.take_overflows()));
}

std::string Metrics::text() const {
  return prometheus::TextSerializer().Serialize(families_->Collect());
}

std::shared_ptr<prometheus::Collectable> Metrics::collectable() const { return families_; }

}  // namespace shmtrace::output
