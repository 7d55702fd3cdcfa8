#include "output/json/document.hpp"
#include "output/json/latency.hpp"

namespace shmtrace::output {
namespace {

Json stage_json(const analysis::StageOfLayer& each) {
  Json json = layer_json(*each.layer);
  json["from"] = each.stage->from;
  json["to"] = each.stage->to;
  return json;
}

void add_change(Json& json, const model::Distribution& before, const model::Distribution& after,
                const std::vector<analysis::Shift>& shifts) {
  add_statistics(json["before"], before);
  add_statistics(json["after"], after);
  for (const analysis::Shift& shift : shifts) json["percentiles"].push_back(shift.percentile);
}

Json one_sided_json(const std::vector<analysis::StageOfLayer>& stages) {
  Json list = Json::array();
  for (const analysis::StageOfLayer& each : stages) {
    add_statistics(list.emplace_back(stage_json(each)), each.stage->durations);
  }
  return list;
}

}  // namespace

std::string comparison_json(const analysis::Comparison& comparison) {
  Json json = {{"changed", Json::array()},
               {"added", one_sided_json(comparison.added)},
               {"removed", one_sided_json(comparison.removed)},
               {"totals", Json::array()},
               {"compared", comparison.compared},
               {"too_rare", comparison.too_rare}};
  for (const analysis::StageChange& change : comparison.changed) {
    Json& item = json["changed"].emplace_back(stage_json(change.after));
    add_change(item, change.before.stage->durations, change.after.stage->durations, change.shifts);
    item["inherited"] = change.is_inherited;
  }
  for (const analysis::LayerChange& change : comparison.totals) {
    add_change(json["totals"].emplace_back(layer_json(*change.after)), change.before->total,
               change.after->total, change.shifts);
  }
  return json_text(json);
}

}  // namespace shmtrace::output
