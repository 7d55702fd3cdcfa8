#include "analysis/calls/call_totals.hpp"
#include "output/common/buffer.hpp"
#include "output/text/graph.hpp"
#include "output/text/table.hpp"

namespace shmtrace::output {

std::string call_summary_text(const std::vector<analysis::FunctionTotal>& totals) {
  if (totals.empty()) return "";
  Table table({">total (us)", ">self (us)", ">max (us)", ">calls", ">incomplete", "function"});
  for (const analysis::FunctionTotal& each : totals) {
    table.add({in_us(each.total_ns), in_us(each.self_ns), in_us(each.max_ns),
               std::to_string(each.calls), std::to_string(each.incomplete), each.name});
  }
  return table.text();
}

GraphTotals write_call_summary(analysis::CallPass& pass, std::uint64_t min_ns, CallSummaryForm form,
                               const Sink& sink) {
  analysis::FunctionTotals totals(pass.reader().scale(), min_ns);
  const std::uint64_t records = pass.run(totals);
  const std::vector<analysis::FunctionTotal> sorted = totals.sorted();
  sink(form(sorted));
  return {records, sorted.size()};
}

GraphTotals write_folded(analysis::CallPass& pass, std::uint64_t min_ns, const Sink& sink) {
  analysis::PathTotals paths(min_ns);
  GraphTotals totals{pass.run(paths)};
  std::string text;
  paths.for_each([&](std::span<const std::string_view> path, std::uint64_t ns) {
    for (const std::string_view name : path) {
      std::string frame = escaped(name);
      std::ranges::replace(frame, ';', ':');
      text.append(frame).push_back(';');
    }
    text.back() = ' ';
    text.append(std::to_string(ns)).push_back('\n');
    ++totals.shown;
    if (text.size() >= kSinkBytes) sink(std::exchange(text, {}));
  });
  sink(text);
  return totals;
}

}  // namespace shmtrace::output
