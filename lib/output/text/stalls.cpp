#include <fmt/format.h>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "model/thread_label.hpp"
#include "output/common/buffer.hpp"
#include "output/text/stalls.hpp"
#include "output/text/table.hpp"

namespace shmtrace::output {
namespace {

using analysis::Explanation;
using analysis::KernelMatch;
using analysis::Stall;
using analysis::StallKind;

/// The longest few causes, the rest as one, and what is unexplained.
std::vector<std::pair<std::string, std::uint64_t>> shares_of(const Explanation& explanation,
                                                             std::size_t most) {
  std::vector<std::pair<std::string, std::uint64_t>> shares;
  const std::size_t count = explanation.causes.size();
  for (const analysis::Cause& cause : explanation.causes) {
    if (shares.size() < most || count == most + 1) {
      shares.emplace_back(describe(cause), cause.ns);
      continue;
    }
    if (shares.size() == most) shares.emplace_back(fmt::format("{} others", count - most), 0);
    shares.back().second += cause.ns;
  }
  const auto add = [&](const char* name, std::uint64_t ns) {
    if (ns != 0) shares.emplace_back(name, ns);
  };
  add("unexplained", explanation.unexplained_ns - explanation.lost_ns - explanation.uncovered_ns);
  add("kernel events lost", explanation.lost_ns);
  add("outside the kernel trace", explanation.uncovered_ns);
  return shares;
}

std::string name_of(const analysis::ObjectName& object) {
  return fmt::format("{} ({})", object.id, object.handle);
}

std::string headline(const Stall& stall, const model::TimeScale& scale) {
  std::string text = fmt::format("{} {} for {} at {} us", label_of(stall.thread),
                                 stall.kind == StallKind::silence ? "was silent" : "stopped",
                                 format_duration(stall.duration_ns),
                                 microseconds(scale.offset_ns(stall.start_tsc)));
  if (const std::string cause = describe(stall.explanation); !cause.empty()) text += "; " + cause;
  if (stall.delayed_count == 1) text += "; 1 object was delayed";
  if (stall.delayed_count > 1)
    text += fmt::format("; {} objects were delayed", stall.delayed_count);
  return escaped(text) + "\n";
}

std::string details(const Stall& stall) {
  constexpr std::size_t kMostCauses = 4;
  constexpr std::size_t kMostObjects = 3;
  Table table({"", ""});
  if (!stall.last_event.empty()) {
    table.add(
        {"after:", stall.last_event + (stall.handling ? " of " + name_of(*stall.handling) : "")});
  }
  if (!stall.explanation.causes.empty()) {
    std::vector<std::string> items;
    for (const auto& [name, ns] : shares_of(stall.explanation, kMostCauses)) {
      items.push_back(name + " " + format_duration(ns));
    }
    table.add({"causes:", join(items, ", ")});
  }
  if (!stall.delayed.empty()) {
    std::vector<std::string> items;
    for (const analysis::ObjectName& object : stall.delayed) {
      if (items.size() < kMostObjects) items.push_back(name_of(object));
    }
    const std::uint64_t more = stall.delayed_count - items.size();
    table.add(
        {"delayed:", join(items, ", ") + (more != 0 ? fmt::format(" and {} more", more) : "")});
  }
  return table.text("    ");
}

std::string totals(const analysis::Stalls& stalls) {
  constexpr std::size_t kMostCauses = 10;
  Table threads({"thread", "kind", ">count", ">total", ">longest"});
  Table causes({"thread", "cause", ">time", ">share"});
  bool has_causes = false;
  bool has_silences = false;
  for (const analysis::ThreadStalls& each : stalls.threads) {
    const std::string label = label_of(each.thread);
    threads.add({label, std::string(name_of(each.kind)), std::to_string(each.count),
                 format_duration(each.total.duration_ns), format_duration(each.longest_ns)});
    has_silences = has_silences || each.kind == StallKind::silence;
    if (each.total.match == KernelMatch::no_kernel_events) continue;
    has_causes = true;
    for (const auto& [name, ns] : shares_of(each.total, kMostCauses)) {
      const double share = static_cast<double>(ns) / static_cast<double>(each.total.duration_ns);
      causes.add({label, name, format_duration(ns), fmt::format("{:.1f}%", 100 * share)});
    }
  }
  std::string text = threads.text() + (has_causes ? "\n" + causes.text() : "");
  if (has_silences || !has_causes) text += "\n";
  if (has_silences) {
    text +=
        "A silent thread may have been waiting for a device. Totals count the listed silences.\n";
  }
  if (!has_causes) {
    text += "For causes, record with `shmtrace_record " + spelled(Setting::kernel) + "`, or add " +
            spelled(Setting::kernel_trace) + " FILE.\n";
  }
  return text;
}

}  // namespace

void write_stalls_text(const analysis::Stalls& stalls, const Sink& sink) {
  if (stalls.stalls.empty()) return;
  for (const Stall& stall : stalls.stalls) sink(headline(stall, stalls.scale) + details(stall));
  sink("\n" + totals(stalls));
}

}  // namespace shmtrace::output
