#include "output/text/summary.hpp"

#include <fmt/format.h>

#include "base/strings.hpp"
#include "base/units.hpp"
#include "model/log_text.hpp"
#include "output/common/buffer.hpp"
#include "output/text/table.hpp"

namespace shmtrace::output {
namespace {

std::string interrupts_text(const std::optional<tracefs::InterruptCounts>& counts) {
  constexpr std::size_t kMostSources = 5;
  if (!counts || counts->cpus.empty()) return "";
  Table table({">cpu", ">NMIs", ">interrupts", "most frequent"});
  for (const tracefs::CpuInterrupts& cpu : counts->cpus) {
    std::vector<std::string> sources;
    for (const tracefs::InterruptSource& each : cpu.sources) {
      if (sources.size() == kMostSources) break;
      // A numbered line ends with its handler's name.
      const std::string handler = each.description.substr(each.description.rfind(' ') + 1);
      sources.push_back(parse_unsigned(each.label)
                            ? fmt::format("{} (irq {}) {}", handler, each.label, each.count)
                            : fmt::format("{} {}", each.label, each.count));
    }
    table.add({std::to_string(cpu.cpu), std::to_string(cpu.nmis), std::to_string(cpu.interrupts),
               join(sources, ", ")});
  }
  return fmt::format("\nInterrupts in {}:\n{}", format_duration(counts->duration_ns), table.text());
}

std::string processes_text(const analysis::TraceSummary& summary) {
  Table table({"process", ">pid", "host", "state", "clock", ">offset (us)", ">error (us)",
               ">drift (ppm)", "trace"});
  for (std::size_t number = 0; number < summary.processes.size(); ++number) {
    const model::TraceInfo& info = *summary.processes[number];
    const model::Placement& placement = info.placement;
    table.add(
        {info.label_as(number), info.process.pid != 0 ? std::to_string(info.process.pid) : "-",
         info.process.host.empty() ? "-" : info.process.host, std::string(name_of(info.state)),
         std::string(name_of(placement.alignment)), microseconds(placement.offset_ns),
         placement.error_ns ? in_us(*placement.error_ns) : "unknown",
         fmt::format("{:.3f}", placement.drift_ppm), info.path});
  }
  return table.text();
}

std::string fields_text(const analysis::ListedTracepoint& tracepoint) {
  Table table({"", "", "", ""});
  for (const analysis::ListedField& field : tracepoint.fields) {
    table.add({fmt::format("field:{} {};", field.type, field.name),
               fmt::format("size:{};", field.size), fmt::format("signed:{:d};", field.is_signed),
               field.remark});
  }
  return table.text("      ");
}

std::string purpose_text(const analysis::ListedTracepoint& tracepoint) {
  if (tracepoint.form == catalog::Form::gauge) return "gauge";
  if (tracepoint.form == catalog::Form::log) {
    return model::place_of(tracepoint.log) + ": \"" + tracepoint.log.format + "\"";
  }
  const catalog::NamedType& type = tracepoint.object;
  return type.name.empty() ? ""
                           : fmt::format("{} {} ({})", tracepoint.role, type.name, type.prefix);
}

std::string group_text(const analysis::ListedGroup& group, bool shows_fields) {
  Table table({"", ">", "", "", ""});
  for (const analysis::ListedTracepoint& tracepoint : group.tracepoints) {
    std::vector<std::string> checks;
    std::string on;
    if (const auto& state = tracepoint.state) {
      on = state->is_enabled ? "on" : "off";
      if (!state->filter.empty()) checks.push_back("filter: " + state->filter);
      for (const std::string& trigger : state->triggers) checks.push_back("trigger: " + trigger);
    }
    table.add({tracepoint.name, tracepoint.mask, on, purpose_text(tracepoint), join(checks, "; ")});
  }
  Table title({"", ""});
  title.add({group.name, group.mask});
  std::string text = title.text();
  const std::string rows = table.text("  ");
  const std::vector<std::string_view> lines = split(rows, '\n');
  for (std::size_t i = 0; i < group.tracepoints.size(); ++i) {
    text.append(lines[i]).append("\n").append(shows_fields ? fields_text(group.tracepoints[i])
                                                           : "");
  }
  return text;
}

}  // namespace

std::string thread_label(const model::Thread& thread) {
  if (thread.kind == model::ThreadKind::unknown) return "-";
  return (thread.kind == model::ThreadKind::kernel ? "cpu " : "") + std::to_string(thread.lcore);
}

std::string summary_text(const analysis::TraceSummary& summary) {
  const model::Process& process = summary.info.process;
  Table head({"", ""});
  head.add({"Trace:", fmt::format("{} ({})", summary.info.path, summary.info.format)});
  if (!process.layout.empty()) head.add({"Layout:", process.layout});
  if (!process.name.empty()) {
    head.add({"Process:", process.name +
                              (process.pid != 0 ? fmt::format(", pid {}", process.pid) : "") +
                              (process.shm_id ? fmt::format(", id {}", *process.shm_id) : "")});
  }
  if (!process.host.empty()) head.add({"Host:", process.host});
  const bool is_past = summary.info.is_recorded && summary.info.state == model::RunState::running;
  head.add({"State:", is_past ? "running when the recording ended"
                              : std::string(name_of(summary.info.state))});
  if (const auto wall_ns = summary.info.wall_ns_of(summary.scale.origin()))
    head.add({"Time 0:", core::format_wall_time(*wall_ns)});
  head.add({"Clock:", fmt::format("{}, {} Hz", summary.clock, process.tsc_rate)});
  if (summary.marks + summary.changes != 0)
    head.add({"Log:", fmt::format("{} marks, {} changes", summary.marks, summary.changes)});
  if (summary.selected_events)
    head.add({"Selected:", fmt::format("{} events", *summary.selected_events)});

  Table table({">lcore", ">tid", "name", ">cpu", ">written", ">kept", ">lost", ">cleared",
               ">first (us)", ">last (us)"});
  for (const model::Account& account : summary.threads) {
    const model::Thread& thread = account.thread;
    const auto time = [&](std::uint64_t tsc) {
      return account.kept != 0 ? microseconds(summary.scale.offset_ns(tsc)) : "-";
    };
    table.add(
        {(thread.process_label.empty() ? "" : thread.process_label + " ") + thread_label(thread),
         thread.tid != 0 ? std::to_string(thread.tid) : "-", thread.name,
         thread.cpu ? std::to_string(*thread.cpu) : "-", std::to_string(account.written()),
         std::to_string(account.kept),
         std::to_string(account.lost) + (account.has_uncounted_loss ? "+" : ""),
         std::to_string(account.cleared), time(account.first_tsc), time(account.last_tsc)});
  }
  return (summary.processes.size() > 1 ? processes_text(summary) : head.text()) + "\n" +
         (summary.threads.empty() ? "No thread has written an event.\n" : table.text()) +
         interrupts_text(summary.interrupts);
}

std::string tracepoints_text(const analysis::TracepointList& list, bool shows_fields) {
  std::string text;
  if (const auto& switches = list.switches) {
    Table head({"", ""});
    head.add({"tracing:", switches->is_on ? "on" : "off"});
    head.add({"cpumask:", switches->cpumask});
    head.add({"rules:", switches->rules.empty() ? "none" : join(switches->rules, ",")});
    text = head.text();
  }
  for (const analysis::ListedGroup& group : list.groups) {
    text += (text.empty() ? "" : "\n") + group_text(group, shows_fields);
  }
  return text;
}

}  // namespace shmtrace::output
