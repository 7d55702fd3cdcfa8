#include "analysis/stalls/logged_stalls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/causes/sweep.hpp"
#include "analysis/stalls/delays.hpp"
#include "base/clock.hpp"
#include "base/setting.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::analysis {
namespace {

model::Thread thread_of(const LoggedStall& stall) {
  return {
      .kind = model::ThreadKind::kernel, .lcore = stall.cpu, .tid = stall.tid, .cpu = stall.cpu};
}

void require_overlap(const model::TraceInfo& info, const StallLog& log, const CauseSweep& sweep) {
  const auto span = sweep.traced_span();
  if (!span || log.stalls.empty()) return;
  const std::uint64_t first = std::ranges::min(log.stalls, {}, &LoggedStall::start).start;
  const std::uint64_t last = std::ranges::max(log.stalls, {}, &LoggedStall::end).end;
  if (first <= span->second && last >= span->first) return;
  throw Error(fmt::format(
      "the gaps of {} ({} to {}) lie outside the kernel events of {} ({} to {}); take both from "
      "one run, and log gaps in the kernel trace's unit: ticks for the clock x86-tsc, nanoseconds "
      "for mono",
      log.path, first, last, info.path, span->first, span->second));
}

/// Gives the stalls of a CPU to the application's threads that stay on it.
void name_delayed(core::Reader& reader, Stalls& result) {
  if (reader.schema().types().empty()) return;
  Delays delays(reader.schema(), result.stalls, [&](const model::Stream& thread) {
    const std::optional<std::uint32_t> cpu = reader.info().cpu_of(thread);
    std::vector<Delays::Target> targets;
    for (std::size_t i = 0; i < result.stalls.size(); ++i) {
      const Stall& stall = result.stalls[i];
      if (cpu ? cpu == stall.thread.cpu : thread.tid != 0 && thread.tid == stall.thread.tid) {
        targets.push_back({{stall.end_tsc - 1, stall.end_tsc}, i});
      }
    }
    return targets;
  });
  for (model::Batch batch; reader.next(batch);) delays.take(batch);
  delays.finish();
}

}  // namespace

Stalls explain_logged_stalls(model::Source& source, StallLog log, const core::Query& query,
                             std::size_t top) {
  constexpr std::size_t kNotListed = SIZE_MAX;
  constexpr std::size_t kMostThreads = 4096;
  if (query.selects_objects()) {
    throw UsageError(spelled(Setting::events) + ", " + spelled(Setting::filter) + " and " +
                     spelled(Setting::object) + " select objects; select gaps with " +
                     spelled(Setting::lcores) + ", " + spelled(Setting::since) + ", " +
                     spelled(Setting::until));
  }
  if (!has_kernel_events(source.info())) {
    throw Error(
        source.info().path +
        " holds no kernel events to explain gaps with; name ftrace text or a trace.dat with " +
        spelled(Setting::file) + " or " + spelled(Setting::kernel_trace));
  }
  if (log.has_units && source.info().process.tsc_rate != kNsPerSecond) {
    throw Error(log.path + " gives times in seconds or their parts, and " + source.info().path +
                " counts ticks; log gaps in ticks too, or trace on the clock mono");
  }
  core::Reader reader(source, query);
  const core::Selector& selector = reader.selector();
  Stalls result{reader.scale()};
  CauseSweep sweep(source, [&](std::size_t thread, std::size_t tag, Explanation explanation) {
    result.threads[thread].add(explanation);
    if (tag != kNotListed) result.stalls[tag].explanation = std::move(explanation);
  });

  std::ranges::sort(log.stalls, {}, [](const LoggedStall& stall) {
    return std::tuple(stall.cpu, stall.tid, UINT64_MAX - (stall.end - stall.start), stall.start);
  });
  std::size_t listed = 0;
  for (const LoggedStall& stall : log.stalls) {
    const model::Thread thread = thread_of(stall);
    if (!selector.includes(thread) || stall.end < selector.since() ||
        stall.start > selector.until()) {
      continue;
    }
    if (result.threads.empty() || result.threads.back().thread != thread) {
      if (sweep.watch(thread) == kMostThreads) {
        throw Error(
            fmt::format("{} names more than {} threads; are its columns cpu, tid, start "
                        "and end?",
                        log.path, kMostThreads));
      }
      result.threads.push_back({thread, StallKind::logged});
      listed = 0;
    }
    const bool is_listed = listed++ < top;
    if (is_listed) {
      result.stalls.push_back({StallKind::logged, thread, stall.start, stall.end,
                               result.scale.ns(stall.end - stall.start)});
    }
    sweep.add(result.threads.size() - 1, stall.start, stall.end,
              is_listed ? result.stalls.size() - 1 : kNotListed);
  }
  sweep.finish();
  // The times of lost events are not known, so a gap among them may well be of this run.
  if (std::ranges::none_of(
          result.threads, [](const ThreadStalls& each) { return each.total.kernel_events_lost; })) {
    require_overlap(source.info(), log, sweep);
  }
  name_delayed(reader, result);
  result.sort();
  return result;
}

}  // namespace shmtrace::analysis
