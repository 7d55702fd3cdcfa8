#include "output/text/remote_calls.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "output/common/buffer.hpp"
#include "output/common/latency_words.hpp"
#include "output/text/latency.hpp"
#include "output/text/table.hpp"

namespace shmtrace::output {
namespace {

std::string accuracy_of(const analysis::RemoteCall& call) {
  if (call.error_ns == 0U) return "The two share a clock, so the split is exact.";
  return "The sum of outbound and return is exact. Their split " +
         (call.error_ns
              ? "assumes a symmetric path, and may be off by " + format_duration(*call.error_ns)
              : "is as good as the offset that was given") +
         ".";
}

std::string call_text(const analysis::RemoteCall& call) {
  std::string text = escaped(fmt::format("Calls from {} to {}: {} split", type_title(call.caller),
                                         type_title(call.callee), call.remote.count()));
  if (call.unsplit != 0) text += fmt::format(", {} without an answer in time", call.unsplit);
  if (call.remote.count() == 0) return text + "\n";
  const double whole =
      std::max(1.0, call.outbound.sum_ns() + call.remote.sum_ns() + call.back.sum_ns());
  Table table({"part (us)", ">count", ">p50", ">p90", ">p99", ">p99.9", ">max", ">share"});
  for (const auto& [name, part] :
       {std::pair("outbound", &call.outbound), {"remote", &call.remote}, {"return", &call.back}}) {
    table.add(statistics_row(name, *part, percent(part->sum_ns() / whole)));
  }
  return text + "\n" + table.text("  ") + "  " + accuracy_of(call) + "\n";
}

}  // namespace

std::string remote_calls_text(const analysis::RemoteCalls& remote) {
  std::string text;
  for (const analysis::RemoteCall& call : remote.calls) text += call_text(call) + "\n";
  Table table({"between processes", "looked for", ">objects", ">not matched"});
  for (const analysis::Matching& each : remote.matchings) {
    table.add({type_title(each.type), each.is_caller ? "a child" : "a parent",
               std::to_string(each.objects), std::to_string(each.unmatched)});
  }
  return text + table.text();
}

}  // namespace shmtrace::output
