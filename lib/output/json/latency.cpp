#include "output/json/latency.hpp"
#include "base/strings.hpp"
#include "output/json/document.hpp"
#include "output/json/remote_calls.hpp"
#include "output/json/stalls.hpp"

namespace shmtrace::output {
namespace {

Json field_json(const analysis::FieldValue& value) {
  return std::visit(
      []<class T>(const T& held) -> Json {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nullptr;
        } else {
          return held;
        }
      },
      value);
}

Json text_or_null(const std::string& text) { return text.empty() ? Json(nullptr) : Json(text); }

void add_durations(Json& object, const model::Distribution& durations, const LatencyView& view) {
  add_statistics(object, durations);
  if (!view.shows_histogram) return;
  Json bins = Json::array();
  for (const model::Distribution::Bin& bin : durations.histogram(2)) {
    bins.push_back({{"from_ns", bin.from_ns}, {"to_ns", bin.to_ns}, {"count", bin.count}});
  }
  object["histogram"] = std::move(bins);
}

void add_breakdown(Json& object, const analysis::Breakdown& breakdown, const LatencyView& view) {
  for (std::size_t i = 0; i < breakdown.outcomes.size(); ++i) {
    object["outcomes"][std::string(model::kOutcomeNames[i])] = breakdown.outcomes[i];
  }
  add_durations(object["total"], breakdown.total, view);
  Json& stages = object["stages"] = Json::array();
  for (const analysis::Stage& stage : breakdown.stages) {
    Json& row = stages.emplace_back(Json{{"from", stage.from}, {"to", stage.to}});
    add_durations(row, stage.durations, view);
    row["share"] = breakdown.share_of(stage);
  }
}

Json object_json(const analysis::ObjectName& name, std::size_t layer, std::uint64_t begin_tsc,
                 const analysis::Latencies& latencies) {
  Json json = {{"id", name.id}, {"handle", name.handle}};
  json.update(layer_json(latencies.layers[layer]));
  json["begin_tsc"] = name.own_begin_tsc;
  json["begin_ns"] = latencies.scale.offset_ns(begin_tsc);
  return json;
}

Json timeline_event_json(const analysis::TimelineEvent& event, std::int64_t offset_ns) {
  Json arguments = Json::object();
  for (const analysis::NamedValue& each : event.arguments) {
    arguments[each.name] = field_json(each.value);
  }
  return {{"tsc", event.tsc},
          {"offset_ns", offset_ns},
          {"name", event.name},
          {"id", event.id},
          {"depth", event.depth},
          {"lcore", event.lcore},
          {"owner", text_or_null(event.owner)},
          {"size", event.size},
          {"args", std::move(arguments)}};
}

Json timeline_json(const analysis::Timeline& timeline, const analysis::Latencies& latencies) {
  const model::TimeScale& scale = latencies.scale;
  const analysis::Timeline::Wait& wait = timeline.longest_wait;
  Json json = object_json(timeline.name, timeline.layer, timeline.begin_tsc, latencies);
  json["latency_ns"] = timeline.latency_ns;
  json["longest_wait"] = {{"from", wait.from},
                          {"to", wait.to},
                          {"from_id", wait.from_id},
                          {"to_id", wait.to_id},
                          {"ns", scale.ns(wait.end_tsc - wait.start_tsc)}};
  for (const analysis::Timeline::Awaited& awaited : timeline.awaited) {
    json["waits_for"].push_back({{"id", awaited.name.id},
                                 {"handle", awaited.name.handle},
                                 {"type", awaited.type.name},
                                 {"object", hex(awaited.object)},
                                 {"waiter", awaited.waiter}});
  }
  json["stalled"] = Json::array();
  for (const analysis::Timeline::Stalled& stalled : timeline.stalled) {
    json["stalled"].push_back({{"lcore", stalled.lcore}, {"ns", stalled.ns}});
  }
  add_explanation(json, timeline.explanation);
  json["omitted_events"] = timeline.omitted_events;
  for (const analysis::TimelineEvent& event : timeline.events) {
    json["events"].push_back(
        timeline_event_json(event, scale.ns_between(timeline.begin_tsc, event.tsc)));
  }
  return json;
}

Json open_json(const analysis::OpenObject& object, const analysis::Latencies& latencies) {
  Json json = object_json(object.name, object.layer, object.begin_tsc, latencies);
  json["age_ns"] = object.age_ns;
  json["last_event"] = object.last_event;
  json["idle_ns"] = object.idle_ns;
  json["lcore"] = object.lcore;
  json["owner"] = text_or_null(object.owner);
  json["parent"] = text_or_null(object.parent);
  return json;
}

}  // namespace

Json layer_json(const analysis::Layer& layer) {
  const auto type_json = [](const analysis::TypeName& type) {
    return type.number ? Json(*type.number) : Json(type.name);
  };
  return {
      {"type", type_json(layer.type)},
      {"prefix", std::string(1, layer.type.prefix)},
      {"process", layer.type.is_pooled ? Json(nullptr) : Json(layer.type.process)},
      {"parent_process",
       layer.parent && !layer.parent->is_pooled ? Json(layer.parent->process) : Json(nullptr)},
      {"parent_type", layer.parent ? type_json(*layer.parent) : Json(nullptr)},
      {"parent_prefix", layer.parent ? Json(std::string(1, layer.parent->prefix)) : Json(nullptr)}};
}

void add_statistics(Json& object, const model::Distribution& durations) {
  const model::Statistics all = durations.statistics();
  object["count"] = all.count;
  for (const auto& [key, ns] : {std::pair("min_ns", all.min_ns),
                                {"mean_ns", all.mean_ns},
                                {"p50_ns", all.p50_ns},
                                {"p90_ns", all.p90_ns},
                                {"p99_ns", all.p99_ns},
                                {"p999_ns", all.p999_ns},
                                {"max_ns", all.max_ns}}) {
    object[key] = all.count != 0 ? Json(ns) : Json(nullptr);
  }
}

std::string latency_json(const analysis::Latencies& latencies, const LatencyView& view) {
  Json json = {{"layers", Json::array()},
               {"tsc_rate", latencies.scale.rate()},
               {"lost", latencies.lost_events},
               {"gaps", latencies.loss_count}};
  if (const std::uint64_t waits = latencies.missing_waits.unmatched)
    json["unmatched_waits"] = waits;
  if (!latencies.by.empty()) json["by"] = latencies.by;
  for (const analysis::Layer& layer : latencies.layers) {
    Json& item = json["layers"].emplace_back(layer_json(layer));
    item["doubtful"] = layer.is_doubtful;
    add_breakdown(item, layer, view);
    for (const analysis::ValueGroup& group : layer.groups) {
      add_breakdown(item["groups"].emplace_back(
                        Json{{"value", field_json(group.value)}, {"other", group.is_other}}),
                    group, view);
    }
  }
  add_remote_calls(json, latencies.remote);
  if (view.shows_slowest) json["slowest"] = Json::array();
  for (const analysis::Timeline& timeline : latencies.slowest) {
    json["slowest"].push_back(timeline_json(timeline, latencies));
  }
  if (view.shows_open) {
    json["open_count"] = latencies.open_count;
    json["open"] = Json::array();
  }
  for (const analysis::OpenObject& object : latencies.open) {
    json["open"].push_back(open_json(object, latencies));
  }
  return json_text(json);
}

}  // namespace shmtrace::output
