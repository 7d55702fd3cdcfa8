#include "output/json/document.hpp"
#include "output/live/top.hpp"

namespace shmtrace::output {
namespace {

void add_latencies(Json& json, const model::Distribution& latencies) {
  const model::Statistics all = latencies.statistics();
  const auto or_none = [&](std::uint64_t ns) { return all.count != 0 ? Json(ns) : Json(nullptr); };
  json["completed"] = all.count;
  json["p50_ns"] = or_none(all.p50_ns);
  json["p99_ns"] = or_none(all.p99_ns);
  json["max_ns"] = or_none(all.max_ns);
}

Json name_or_null(const std::string& name) { return name.empty() ? Json(nullptr) : Json(name); }

Json app_json(const Frame& frame, const std::string& app, const analysis::Reading& reading) {
  Json json = {{"name", app},
               {"pids", reading.pids},
               {"events", reading.events},
               {"lost", reading.lost},
               {"stalls", reading.stalls},
               {"stalled_ns", reading.stalled_ns},
               {"layers", Json::array()},
               {"owners", Json::array()},
               {"gauges", Json::array()}};
  for (const auto& [types, layer] : reading.layers) {
    Json row = {{"type", types.first},
                {"parent_type", name_or_null(types.second)},
                {"depth_mean", frame.depth_of(layer)},
                {"open", layer.open},
                {"oldest_open_ns", layer.oldest_open_ns},
                {"incomplete", layer.incomplete()},
                {"doubtful", layer.is_doubtful}};
    add_latencies(row, layer.total);
    json["layers"].push_back(std::move(row));
  }
  for (const auto& [names, latencies] : reading.owners) {
    Json row = {{"owner", names.first}, {"type", names.second}};
    add_latencies(row, latencies);
    json["owners"].push_back(std::move(row));
  }
  for (const auto& [names, level] : reading.gauges) {
    json["gauges"].push_back(
        {{"name", names.first}, {"owner", name_or_null(names.second)}, {"value", level}});
  }
  return json;
}

}  // namespace

std::string top_json(const Frame& frame) {
  Json json = {
      {"wall_ns", frame.wall_ns}, {"interval_ns", frame.interval_ns}, {"apps", Json::array()}};
  for (const auto& [app, reading] : frame.readings)
    json["apps"].push_back(app_json(frame, app, reading));
  return json_text(json);
}

}  // namespace shmtrace::output
