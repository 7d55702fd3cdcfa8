#include "output/json/summary.hpp"

#include "output/json/document.hpp"

namespace shmtrace::output {
namespace {

Json account_json(const model::Account& account, const model::TimeScale& scale) {
  const model::Thread& thread = account.thread;
  Json json = {{"lcore", thread.lcore},        {"tid", thread.tid},
               {"name", thread.name},          {"cpu", or_null(thread.cpu)},
               {"written", account.written()}, {"kept", account.kept},
               {"lost", account.lost},         {"cleared", account.cleared}};
  json["process"] = thread.process;
  if (account.has_uncounted_loss) json["uncounted_loss"] = true;
  if (account.kept != 0) {
    json["first_ns"] = scale.offset_ns(account.first_tsc);
    json["last_ns"] = scale.offset_ns(account.last_tsc);
  }
  return json;
}

Json process_json(const model::TraceInfo& info) {
  const model::Placement& placement = info.placement;
  return {{"name", info.process.name},
          {"pid", info.process.pid != 0 ? Json(info.process.pid) : Json(nullptr)},
          {"host", info.process.host},
          {"offset_ns", placement.offset_ns},
          {"error_ns", or_null(placement.error_ns)},
          {"drift_ppm", placement.drift_ppm},
          {"alignment", name_of(placement.alignment)},
          {"tsc_rate", placement.own_rate != 0 ? placement.own_rate : info.process.tsc_rate},
          {"path", info.path},
          {"format", info.format},
          {"state", name_of(info.state)}};
}

Json interrupts_json(const tracefs::InterruptCounts& counts) {
  Json cpus = Json::array();
  for (const tracefs::CpuInterrupts& cpu : counts.cpus) {
    Json sources = Json::array();
    for (const tracefs::InterruptSource& each : cpu.sources) {
      sources.push_back(
          {{"label", each.label}, {"description", each.description}, {"count", each.count}});
    }
    cpus.push_back({{"cpu", cpu.cpu},
                    {"nmis", cpu.nmis},
                    {"interrupts", cpu.interrupts},
                    {"sources", std::move(sources)}});
  }
  return {{"duration_ns", counts.duration_ns}, {"cpus", std::move(cpus)}};
}

Json tracepoint_json(const analysis::ListedTracepoint& tracepoint) {
  Json json = {{"name", tracepoint.name}, {"mask", tracepoint.mask}, {"role", tracepoint.role}};
  if (!tracepoint.object.name.empty()) json["object_type"] = tracepoint.object.name;
  if (tracepoint.form != catalog::Form::tracepoint) json["form"] = name_of(tracepoint.form);
  if (const catalog::LogSite& log = tracepoint.log; tracepoint.form == catalog::Form::log) {
    json.update({{"format", log.format}, {"file", log.file}, {"line", log.line}});
  }
  json["fields"] = Json::array();
  for (const analysis::ListedField& field : tracepoint.fields) {
    json["fields"].push_back({{"name", field.name},
                              {"type", field.type},
                              {"size", field.size},
                              {"signed", field.is_signed}});
  }
  if (const auto& state = tracepoint.state) {
    json["enabled"] = state->is_enabled;
    json["filter"] = state->filter.empty() ? Json(nullptr) : Json(state->filter);
    json["triggers"] = state->triggers;
  }
  return json;
}

}  // namespace

std::string summary_json(const analysis::TraceSummary& summary) {
  const model::Process& process = summary.info.process;
  Json json = {{"path", summary.info.path},
               {"format", summary.info.format},
               {"layout", process.layout},
               {"name", process.name},
               {"pid", process.pid != 0 ? Json(process.pid) : Json(nullptr)},
               {"shm_id", or_null(process.shm_id)},
               {"host", process.host},
               {"state", name_of(summary.info.state)},
               {"clock", summary.clock},
               {"tsc_rate", process.tsc_rate},
               {"origin_tsc", summary.scale.origin()},
               {"origin_wall_ns", or_null(summary.info.wall_ns_of(summary.scale.origin()))},
               {"marks", summary.marks},
               {"changes", summary.changes},
               {"notes", summary.info.notes},
               {"threads", Json::array()}};
  for (const model::TraceInfo* each : summary.processes)
    json["processes"].push_back(process_json(*each));
  if (summary.selected_events) json["selected"] = *summary.selected_events;
  for (const model::Account& account : summary.threads) {
    json[account.thread.is_application() ? "threads" : "kernel_cpus"].push_back(
        account_json(account, summary.scale));
  }
  if (summary.interrupts) json["interrupts"] = interrupts_json(*summary.interrupts);
  return json_text(json);
}

std::string tracepoints_json(const analysis::TracepointList& list) {
  Json json = Json::object();
  if (const auto& switches = list.switches) {
    json = {{"on", switches->is_on}, {"cpumask", switches->cpumask}, {"rules", switches->rules}};
  }
  json["groups"] = Json::array();
  for (const analysis::ListedGroup& group : list.groups) {
    Json tracepoints = Json::array();
    for (const analysis::ListedTracepoint& each : group.tracepoints)
      tracepoints.push_back(tracepoint_json(each));
    json["groups"].push_back(
        {{"name", group.name}, {"mask", group.mask}, {"tracepoints", tracepoints}});
  }
  return json_text(json);
}

}  // namespace shmtrace::output
