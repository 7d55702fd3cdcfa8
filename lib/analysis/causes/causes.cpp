#include "analysis/causes/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/causes/sweep.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace shmtrace::analysis {

std::string_view name_of(CauseKind kind) noexcept {
  constexpr std::array<std::string_view, 4> kNames = {"task", "irq", "softirq", "nmi"};
  return kNames[static_cast<std::size_t>(kind)];
}

void Explanation::add(const Explanation& other) {
  match = std::max(match, other.match);
  duration_ns += other.duration_ns;
  unexplained_ns += other.unexplained_ns;
  lost_ns += other.lost_ns;
  uncovered_ns += other.uncovered_ns;
  asleep_ns += other.asleep_ns;
  kernel_events_lost = kernel_events_lost || other.kernel_events_lost;
  const auto comes_first = [](const Cause& a, const Cause& b) {
    return std::tie(b.ns, a.kind, a.name) < std::tie(a.ns, b.kind, b.name);
  };
  for (const Cause& cause : other.causes) {
    auto same = std::ranges::find_if(causes, [&](const Cause& each) {
      return each.kind == cause.kind && each.name == cause.name;
    });
    if (same == causes.end()) same = causes.insert(same, {cause.kind, cause.name});
    same->ns += cause.ns;
    std::rotate(std::upper_bound(causes.begin(), same, *same, comes_first), same, same + 1);
  }
}

bool has_kernel_events(const model::TraceInfo& info) noexcept {
  return std::ranges::any_of(info.tracepoints, [](const catalog::Description& tracepoint) {
    return tracepoint.id >= model::kFirstKernelId;
  });
}

std::vector<Explanation> explain(model::Source& source, std::span<const Interval> intervals) {
  std::vector<Explanation> results(intervals.size());
  if (intervals.empty()) return results;
  CauseSweep sweep(source, [&](std::size_t /*thread*/, std::size_t tag, Explanation explanation) {
    results[tag] = std::move(explanation);
  });
  std::map<std::pair<std::optional<std::uint32_t>, std::uint32_t>, std::size_t> watched;
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    const Interval& interval = intervals[i];
    const auto [entry, is_new] =
        watched.try_emplace({source.info().cpu_of(interval.thread), interval.thread.tid});
    if (is_new) entry->second = sweep.watch(interval.thread);
    sweep.add(entry->second, interval.start_tsc, interval.end_tsc, i);
  }
  sweep.finish();
  return results;
}

std::vector<model::Source*> kernel_sources_of(const core::TraceSet& traces) {
  std::map<std::uint32_t, model::Source*> by_counter;
  model::Source* without = nullptr;
  for (model::Source* each : traces.sources()) {
    if (has_kernel_events(each->info())) {
      by_counter.try_emplace(each->info().placement.counter, each);
    } else if (without == nullptr) {
      without = each;
    }
  }
  std::vector<model::Source*> kernels = traces.sources();
  for (model::Source*& each : kernels) {
    if (has_kernel_events(each->info())) continue;
    const auto found = by_counter.find(each->info().placement.counter);
    each = found != by_counter.end() ? found->second : without;
  }
  return kernels;
}

std::vector<Explanation> explain(const core::TraceSet& traces,
                                 std::span<const Interval> intervals) {
  const std::vector<model::Source*> kernels = kernel_sources_of(traces);
  std::vector<Explanation> results(intervals.size());
  for (model::Source* source : traces.sources()) {
    std::vector<Interval> own;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < intervals.size(); ++i) {
      const model::Thread& thread = intervals[i].thread;
      if (kernels[thread.process] != source) continue;
      own.emplace_back(intervals[i]).thread.cpu =
          traces.sources()[thread.process]->info().cpu_of(thread);
      places.push_back(i);
    }
    if (own.empty()) continue;
    std::vector<Explanation> found = explain(*source, own);
    for (std::size_t i = 0; i < found.size(); ++i) results[places[i]] = std::move(found[i]);
  }
  return results;
}

std::string describe(const Cause& cause) {
  return fmt::format("{} `{}`", name_of(cause.kind), cause.name);
}

std::string describe(const Explanation& explanation) {
  if (explanation.match == KernelMatch::no_kernel_events) return "";
  if (explanation.uncovered_ns == explanation.duration_ns && explanation.duration_ns != 0) {
    return "the kernel trace does not cover it";
  }
  std::vector<std::string> parts;
  std::uint64_t longest_ns = 0;
  if (!explanation.causes.empty()) {
    longest_ns = explanation.causes[0].ns;
    parts.push_back(fmt::format("{} of it was {}", format_duration(longest_ns),
                                describe(explanation.causes[0])));
  }
  // A short tick inside a long stall must not read as its cause.
  const std::uint64_t open_ns =
      explanation.unexplained_ns - explanation.lost_ns - explanation.uncovered_ns;
  if (explanation.match == KernelMatch::thread_not_found) {
    parts.emplace_back("the thread is not in the kernel trace");
  } else if (open_ns > longest_ns) {
    parts.insert(parts.begin(), open_ns == explanation.duration_ns
                                    ? "no kernel event explains it"
                                    : format_duration(open_ns) + " is unexplained");
  }
  if (explanation.asleep_ns != 0) {
    parts.push_back("the thread slept for " + format_duration(explanation.asleep_ns));
  }
  if (explanation.kernel_events_lost) {
    parts.push_back("kernel events were lost for " + format_duration(explanation.lost_ns));
  }
  if (explanation.uncovered_ns != 0) {
    parts.push_back(format_duration(explanation.uncovered_ns) + " is outside the kernel trace");
  }
  return join(parts, "; ");
}

}  // namespace shmtrace::analysis
