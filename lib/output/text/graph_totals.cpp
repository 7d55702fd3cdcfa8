#include "analysis/calls/call_totals.hpp"
#include "output/common/buffer.hpp"
#include "output/text/graph.hpp"
#include "output/json/document.hpp"
#include "output/text/table.hpp"

namespace shmtrace::output {
namespace {

std::string summary_json(const std::vector<analysis::FunctionTotal>& totals) {
  Json items = Json::array();
  for (const analysis::FunctionTotal& each : totals) {
    items.push_back({{"name", each.name},
                     {"calls", each.calls},
                     {"total_ns", each.total_ns},
                     {"self_ns", each.self_ns},
                     {"max_ns", each.max_ns},
                     {"incomplete", each.incomplete},
                     {"module", each.module}});
  }
  return json_text({{"functions", std::move(items)}});
}

std::string summary_text(const std::vector<analysis::FunctionTotal>& totals) {
  if (totals.empty()) return "";
  Table table({">total (us)", ">self (us)", ">max (us)", ">calls", ">incomplete", "function"});
  for (const analysis::FunctionTotal& each : totals) {
    table.add({in_us(each.total_ns), in_us(each.self_ns), in_us(each.max_ns),
               std::to_string(each.calls), std::to_string(each.incomplete), each.name});
  }
  return table.text();
}

}  // namespace

GraphTotals write_call_summary(analysis::CallPass& pass, std::uint64_t min_ns, bool is_json,
                               const Sink& sink) {
  analysis::FunctionTotals totals(pass.reader().scale(), min_ns);
  const std::uint64_t records = pass.run(totals);
  const std::vector<analysis::FunctionTotal> sorted = totals.sorted();
  sink(is_json ? summary_json(sorted) : summary_text(sorted));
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
