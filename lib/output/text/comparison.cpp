#include <fmt/format.h>

#include "base/units.hpp"
#include "output/common/latency_words.hpp"
#include "output/text/latency.hpp"
#include "output/text/table.hpp"

namespace shmtrace::output {
namespace {

/// One row for each percentile that moved.
void add_shifts(Table& table, std::string what, std::string layer,
                const std::vector<analysis::Shift>& shifts) {
  for (const auto& [percentile, before_ns, after_ns] : shifts) {
    const double ratio = static_cast<double>(after_ns) / static_cast<double>(before_ns);
    std::string change = before_ns == 0 ? "" : fmt::format("{:+.0f}%", 100 * (ratio - 1));
    if (before_ns != 0 && ratio >= 10) change = fmt::format("x{:.0f}", ratio);
    table.add({std::exchange(what, {}), percentile == "p999" ? "p99.9" : std::string(percentile),
               format_duration(before_ns), format_duration(after_ns), change,
               std::exchange(layer, {})});
  }
}

std::string changes_section(const analysis::Comparison& comparison, bool of_inherited) {
  Table table({"stage", "", ">before", ">after", ">change", "layer"});
  bool has_rows = false;
  for (const analysis::StageChange& change : comparison.changed) {
    if (change.is_inherited != of_inherited) continue;
    has_rows = true;
    add_shifts(table, stage_title(*change.after.stage), layer_title(*change.after.layer),
               change.shifts);
  }
  if (!has_rows) return "";
  return (of_inherited ? "Changed because a layer inside them did:\n"
                       : "Changed, largest first:\n") +
         table.text("  ") + "\n";
}

std::string one_sided_section(const std::string& title,
                              const std::vector<analysis::StageOfLayer>& stages) {
  if (stages.empty()) return "";
  Table table({"stage", ">count", ">p50", ">share", "layer"});
  for (const auto& [layer, stage] : stages) {
    table.add({stage_title(*stage), std::to_string(stage->durations.count()),
               format_duration(stage->durations.statistics().p50_ns),
               percent(layer->share_of(*stage)), layer_title(*layer)});
  }
  return title + ":\n" + table.text("  ") + "\n";
}

}  // namespace

std::string comparison_text(const analysis::Comparison& comparison) {
  std::string text = changes_section(comparison, false) + changes_section(comparison, true);
  if (!comparison.totals.empty()) {
    Table table({"layer", "", ">before", ">after", ">change"});
    for (const analysis::LayerChange& change : comparison.totals) {
      add_shifts(table, layer_title(*change.after), "", change.shifts);
    }
    text += "From begin to end:\n" + table.text("  ") + "\n";
  }
  text += one_sided_section("Added", comparison.added);
  text += one_sided_section("Removed", comparison.removed);
  text += fmt::format("{} of {} changed; {} added, {} removed", comparison.changed.size(),
                      counted(comparison.compared, "stage"), comparison.added.size(),
                      comparison.removed.size());
  if (comparison.too_rare != 0) text += fmt::format(", {} too rare to judge", comparison.too_rare);
  return text + ".\n";
}

}  // namespace shmtrace::output
