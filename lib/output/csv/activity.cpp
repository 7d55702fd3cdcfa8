#include "output/csv/activity.hpp"

#include <fmt/format.h>

#include <utility>

#include "output/csv/cell.hpp"

namespace shmtrace::output {
namespace {

std::string type_cells(const analysis::TypeName& type) {
  return csv_cell(type.name) + "," + csv_cell(std::string(1, type.prefix));
}

std::string layer_cells(const analysis::Activity::OfLayer& layer, std::size_t index) {
  const analysis::LayerInterval& each = layer.intervals[index];
  return fmt::format(
      "{},{},{},{},{},{},{}", type_cells(layer.type),
      layer.parent ? type_cells(*layer.parent) : ",", each.begun, each.completed, each.depth_mean,
      each.depth_max,
      each.completed != 0 ? fmt::format("{},{},{}", each.p50_ns, each.p99_ns, each.max_ns) : ",,");
}

/// What an interval's rows have alike.
std::string shared_cells(const analysis::Activity& activity, std::size_t index) {
  const analysis::ThreadsInterval& threads = activity.threads[index];
  std::string cells = fmt::format("{},{},{},{}", threads.stalls, threads.stalled_ns, threads.lost,
                                  threads.has_gap ? 1 : 0);
  for (const analysis::Activity::Gauge& gauge : activity.gauges) {
    const analysis::GaugeInterval& each = gauge.intervals[index];
    cells += each.count != 0 ? fmt::format(",{},{},{}", each.min, each.mean(), each.max) : ",,,";
  }
  return cells;
}

}  // namespace

void write_activity_csv(const analysis::Activity& activity, const Sink& sink) {
  std::string text =
      "start_ns,type,prefix,parent_type,parent_prefix,begun,completed,depth_mean,depth_max,p50_ns,"
      "p99_ns,max_ns,stalls,stalled_ns,lost,gap";
  for (const analysis::Activity::Gauge& gauge : activity.gauges) {
    const std::string name = gauge.name + (gauge.owner.empty() ? "" : "[" + gauge.owner + "]");
    for (const char* part : {".min", ".mean", ".max"}) text += "," + csv_cell(name + part);
  }
  text += '\n';
  for (std::size_t index = 0; index < activity.size(); ++index) {
    const std::string shared = shared_cells(activity, index);
    const auto add_row = [&](const std::string& cells) {
      text += fmt::format("{},{},{}\n", activity.start_ns(index), cells, shared);
    };
    for (const analysis::Activity::OfLayer& layer : activity.layers)
      add_row(layer_cells(layer, index));
    if (activity.layers.empty()) add_row(",,,,0,0,0,0,,,");
    if (text.size() >= kSinkBytes) sink(std::exchange(text, {}));
  }
  sink(text);
}

}  // namespace shmtrace::output
