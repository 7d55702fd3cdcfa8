#include "output/json/why.hpp"

#include "output/common/why_words.hpp"
#include "output/json/names.hpp"
#include "output/json/stalls.hpp"

namespace shmtrace::output {
namespace {

Json condition_json(const analysis::Condition& condition) {
  Json json = {{"field", condition.field}};
  if (condition.layer) {
    const Json layer = layer_name_json(*condition.layer);
    json["type"] = layer["type"];
    json["parent_type"] = layer["parent_type"];
  }
  if (condition.kind == analysis::FieldKind::times) json["event"] = condition.event;
  if (condition.process != 0) json["process"] = condition.process;
  const auto add = [&](const char* key, const analysis::FieldValue& value) {
    std::visit(
        [&]<class T>(const T& held) {
          if constexpr (!std::is_same_v<T, std::monostate>) json[key] = held;
        },
        value);
  };
  add("equals", condition.equals);
  add("min", condition.min);
  add("max", condition.max);
  return json;
}

Json place_json(const std::optional<analysis::Place>& place) {
  Json json = layer_name_json(place.value_or(analysis::Place()));
  json["from"] = place ? place->from : "";
  json["to"] = place ? place->to : "";
  for (Json& value : json) {
    if (!place) value = nullptr;
  }
  return json;
}

Json excess_json(std::string_view kind, const std::string& text, const analysis::Excess& excess,
                 const model::TimeScale& scale, const std::string& dump_command) {
  Json json = {{"kind", kind}, {"text", text}, {"root", nullptr}};
  if (excess.root) json["root"] = std::string(1, excess.root->prefix);
  json.update(place_json(excess.place));
  json["share"] = excess.share;
  json["excess_ns"] = excess.excess_ns;
  json["episodes"] = Json::array();
  for (const analysis::Episodes::Span& span : excess.episodes.longest) {
    json["episodes"].push_back({{"start_tsc", span.start_tsc},
                                {"end_tsc", span.end_tsc},
                                {"start_ns", scale.offset_ns(span.start_tsc)},
                                {"duration_ns", scale.ns(span.end_tsc - span.start_tsc)}});
  }
  json["episode_count"] = excess.episodes.count;
  json["every_ns"] = or_null(excess.episodes.every_ns);
  json["example"] = nullptr;
  if (const auto& example = excess.example) {
    json["example"] = {{"id", example->id},
                       {"handle", example->handle},
                       {"latency_ns", example->latency_ns},
                       {"command", example_command(dump_command, *example)}};
  }
  return json;
}

Json finding_json(const analysis::Finding& finding, const model::TimeScale& scale,
                  const std::string& dump_command) {
  Json json = excess_json(analysis::Finding::kNames[static_cast<std::size_t>(finding.kind)],
                          finding_sentence(finding, scale), finding, scale, dump_command);
  json["where"] = Json::array();
  for (const analysis::Condition& each : finding.where)
    json["where"].push_back(condition_json(each));
  json["evidence"] = {{"tail", finding.prevalence.tail},
                      {"rest", finding.prevalence.rest},
                      {"marked_ns", finding.marked_ns},
                      {"unmarked_ns", finding.unmarked_ns}};
  json["also"] = Json::array();
  for (const auto& [condition, prevalence] : finding.also) {
    Json& item = json["also"].emplace_back(condition_json(condition));
    item["tail"] = prevalence.tail;
    item["rest"] = prevalence.rest;
  }
  json["leader"] = finding.leader_place ? place_json(finding.leader_place) : Json(nullptr);
  add_explanation(json, finding.kernel);
  return json;
}

}  // namespace

std::string why_json(const analysis::Diagnosis& diagnosis, const std::string& dump_command) {
  Json json = {{"tsc_rate", diagnosis.scale.rate()},
               {"tails", Json::array()},
               {"findings", Json::array()},
               {"remarks", Json::array()}};
  for (const analysis::Tail& tail : diagnosis.tails) {
    const Json layer = layer_name_json({tail.type});
    json["tails"].push_back({{"type", layer["type"]},
                             {"prefix", layer["prefix"]},
                             {"count", tail.count},
                             {"tail_count", tail.tail_count},
                             {"p50_ns", tail.p50_ns},
                             {"threshold_ns", tail.threshold_ns},
                             {"excess_ns", tail.excess_ns}});
  }
  for (const analysis::Finding& finding : diagnosis.findings) {
    json["findings"].push_back(finding_json(finding, diagnosis.scale, dump_command));
  }
  for (const analysis::Remark& remark : diagnosis.remarks) {
    json["remarks"].push_back(
        excess_json(analysis::Remark::kNames[static_cast<std::size_t>(remark.kind)],
                    remark_sentence(remark), remark, diagnosis.scale, dump_command));
  }
  return json_text(json);
}

}  // namespace shmtrace::output
