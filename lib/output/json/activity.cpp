#include "output/json/activity.hpp"

#include <utility>

#include "output/json/names.hpp"

namespace shmtrace::output {
namespace {

/// Writes a document piece by piece, since it may have millions of intervals.
class SeriesWriter {
 public:
  SeriesWriter(const analysis::Activity& activity, const Sink& sink)
      : activity_(activity), sink_(sink) {}

  void add(std::string_view text) {
    if ((text_ += text).size() >= kSinkBytes) flush();
  }
  void flush() { sink_(std::exchange(text_, {})); }

  /// `head` with "intervals", but without its closing brace.
  template <class Interval, class Fill>
  void add_series(const Json& head, const std::vector<Interval>& intervals, Fill fill) {
    const std::string start = json_text(head);
    add(start.substr(0, start.size() - 2) + R"(,"intervals":[)");
    for (std::size_t index = 0; index < intervals.size(); ++index) {
      Json json = {{"start_ns", activity_.start_ns(index)}};
      fill(json, intervals[index]);
      add((index == 0 ? "" : ",") + json.dump());
    }
    add("]");
  }

 private:
  const analysis::Activity& activity_;
  const Sink& sink_;
  std::string text_;
};

void fill_layer(Json& json, const analysis::LayerInterval& interval) {
  json["begun"] = interval.begun;
  json["completed"] = interval.completed;
  json["depth_mean"] = interval.depth_mean;
  json["depth_max"] = interval.depth_max;
  for (const auto& [key, ns] : {std::pair("p50_ns", interval.p50_ns),
                                {"p99_ns", interval.p99_ns},
                                {"max_ns", interval.max_ns}}) {
    json[key] = interval.completed != 0 ? Json(ns) : Json(nullptr);
  }
}

void fill_gauge(Json& json, const analysis::GaugeInterval& interval) {
  json["count"] = interval.count;
  json["min"] = interval.count != 0 ? Json(interval.min) : Json(nullptr);
  json["mean"] = interval.count != 0 ? Json(interval.mean()) : Json(nullptr);
  json["max"] = interval.count != 0 ? Json(interval.max) : Json(nullptr);
}

void fill_threads(Json& json, const analysis::ThreadsInterval& interval) {
  json["stalls"] = interval.stalls;
  json["stalled_ns"] = interval.stalled_ns;
  json["lost"] = interval.lost;
  json["gap"] = interval.has_gap;
}

}  // namespace

void write_activity_json(const analysis::Activity& activity, const Sink& sink) {
  SeriesWriter writer(activity, sink);
  writer.add_series({{"interval_ns", activity.interval_ns}}, activity.threads, fill_threads);
  writer.add(R"(,"layers":[)");
  for (const analysis::Activity::OfLayer& layer : activity.layers) {
    writer.add_series(layer_name_json(layer), layer.intervals, fill_layer);
    writer.add(&layer == &activity.layers.back() ? "}" : "},");
  }
  writer.add(R"(],"gauges":[)");
  for (const analysis::Activity::Gauge& gauge : activity.gauges) {
    const Json owner = gauge.owner.empty() ? Json(nullptr) : Json(gauge.owner);
    writer.add_series({{"name", gauge.name}, {"owner", owner}}, gauge.intervals, fill_gauge);
    writer.add(&gauge == &activity.gauges.back() ? "}" : "},");
  }
  writer.add("]}\n");
  writer.flush();
}

}  // namespace shmtrace::output
