#include "output/json/stalls.hpp"
#include "output/json/document.hpp"

namespace shmtrace::output {
namespace {

Json thread_json(analysis::StallKind kind, const model::Thread& thread) {
  return {{"kind", name_of(kind)},
          {"process", thread.process},
          {"lcore", thread.lcore},
          {"thread", thread.name},
          {"tid", thread.tid != 0 ? Json(thread.tid) : Json(nullptr)},
          {"cpu", or_null(thread.cpu)}};
}

std::string_view name_of(analysis::KernelMatch match) noexcept {
  if (match == analysis::KernelMatch::no_kernel_events) return "none";
  return match == analysis::KernelMatch::found ? "matched" : "unmatched";
}

/// Without the end of its line.
std::string item_text(const Json& item) {
  std::string text = json_text(item);
  text.pop_back();
  return text;
}

}  // namespace

void add_explanation(Json& object, const analysis::Explanation& explanation) {
  Json causes = Json::array();
  for (const analysis::Cause& cause : explanation.causes) {
    causes.push_back({{"kind", name_of(cause.kind)}, {"name", cause.name}, {"ns", cause.ns}});
  }
  object["causes"] = std::move(causes);
  object["unexplained_ns"] = explanation.unexplained_ns;
  object["kernel_events_lost"] = explanation.kernel_events_lost;
  object["kernel"] = name_of(explanation.match);
  object["lost_ns"] = explanation.lost_ns;
  object["uncovered_ns"] = explanation.uncovered_ns;
  object["asleep_ns"] = explanation.asleep_ns;
}

Json stall_json(const analysis::Stall& stall, const model::TimeScale& scale) {
  Json json = thread_json(stall.kind, stall.thread);
  json["start_tsc"] = stall.start_tsc;
  json["end_tsc"] = stall.end_tsc;
  json["start_ns"] = scale.offset_ns(stall.start_tsc);
  json["duration_ns"] = stall.duration_ns;
  json["last_event"] = stall.last_event.empty() ? Json(nullptr) : Json(stall.last_event);
  json["handling"] = stall.handling ? Json(stall.handling->id) : Json(nullptr);
  json["handling_handle"] = stall.handling ? Json(stall.handling->handle) : Json(nullptr);
  Json ids = Json::array();
  Json handles = Json::array();
  for (const analysis::ObjectName& object : stall.delayed) {
    ids.push_back(object.id);
    handles.push_back(object.handle);
  }
  json["delayed"] = std::move(ids);
  json["delayed_handles"] = std::move(handles);
  json["delayed_count"] = stall.delayed_count;
  add_explanation(json, stall.explanation);
  return json;
}

void write_stalls_json(const analysis::Stalls& stalls, const Sink& sink) {
  std::string text = R"({"stalls":[)";
  for (const analysis::Stall& stall : stalls.stalls) {
    if (&stall != stalls.stalls.data()) text += ',';
    text += item_text(stall_json(stall, stalls.scale));
    if (text.size() >= kSinkBytes) sink(std::exchange(text, {}));
  }
  Json totals = Json::array();
  for (const analysis::ThreadStalls& thread : stalls.threads) {
    Json& total = totals.emplace_back(thread_json(thread.kind, thread.thread));
    total["count"] = thread.count;
    total["total_ns"] = thread.total.duration_ns;
    total["max_ns"] = thread.longest_ns;
    add_explanation(total, thread.total);
  }
  sink(text + R"(],"totals":)" + item_text(totals) + R"(,"tsc_rate":)" +
       std::to_string(stalls.scale.rate()) + "}\n");
}

}  // namespace shmtrace::output
