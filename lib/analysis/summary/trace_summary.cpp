#include "analysis/summary/trace_summary.hpp"

#include "read/core/reader.hpp"

namespace shmtrace::analysis {
namespace {

std::string_view clock_name(const std::optional<abi::Clock>& clock) {
  if (clock == abi::Clock::monotonic) return "monotonic";
  if (clock == abi::Clock::x86_tsc) return "x86-tsc";
  return clock == abi::Clock::arm_counter ? "arm-counter" : "unknown";
}

std::uint64_t count_selected(core::Reader& reader) {
  std::uint64_t selected = 0;
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) {
      if (event.is_selected && event.kind < model::Kind::mark) ++selected;
    }
  }
  return selected;
}

}  // namespace

TraceSummary summarise_trace(const core::TraceSet& traces, const core::Query& query) {
  const model::Source& source = traces.first();
  core::Reader reader(traces, query, {}, core::Coverage::selected_events);
  TraceSummary summary{source.info(), reader.scale(), clock_name(source.info().process.clock)};
  for (model::Account& account : model::count_events(traces.sources()).sorted()) {
    if (account.thread.is_log()) {
      (account.thread.kind == model::ThreadKind::marks ? summary.marks : summary.changes) +=
          account.kept;
    } else if (reader.selector().includes(account.thread)) {
      summary.threads.push_back(std::move(account));
    }
  }
  if (!query.is_everything()) summary.selected_events = count_selected(reader);
  summary.interrupts = tracefs::attached_interrupt_counts(source.info());
  for (const model::Source* each : traces.sources()) summary.processes.push_back(&each->info());
  return summary;
}

}  // namespace shmtrace::analysis
