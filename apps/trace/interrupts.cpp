#include "trace/interrupts.hpp"

#include <fmt/core.h>

#include "base/strings.hpp"
#include "base/units.hpp"
#include "output/text/table.hpp"
#include "formats/ftrace/live/interrupts.hpp"

namespace shmtrace::app {

void add_interrupts(const model::TraceInfo& info, output::Json& document) {
  using output::Json;
  const auto counts = tracefs::attached_interrupt_counts(info);
  if (!counts) return;
  Json cpus = Json::array();
  for (const tracefs::CpuInterrupts& cpu : counts->cpus) {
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
  document["interrupts"] = {{"duration_ns", counts->duration_ns}, {"cpus", std::move(cpus)}};
}

std::string interrupts_text(const model::TraceInfo& info) {
  constexpr std::size_t kMostSources = 5;
  const auto counts = tracefs::attached_interrupt_counts(info);
  if (!counts || counts->cpus.empty()) return "";
  output::Table table({">cpu", ">NMIs", ">interrupts", "most frequent"});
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

}  // namespace shmtrace::app
