#include "analysis/stalls/stalls.hpp"

#include <algorithm>

#include "analysis/causes/sweep.hpp"
#include "analysis/stalls/pauses.hpp"

namespace shmtrace::analysis {
namespace {

/// What the second look needs of a thread that has stalls.
struct Listed {
  std::size_t number = 0;  ///< In Stalls::threads, and in the sweep.
  std::vector<Delays::Target> targets;
  std::vector<std::uint64_t> ends;  ///< Sorted.
};
using ThreadKey = std::pair<std::uint32_t, std::uint64_t>;
using ListedThreads = std::map<ThreadKey, Listed>;

/// The same in every reader.
ThreadKey key_of(const model::Stream& thread) noexcept { return {thread.lane, thread.generation}; }

ListedThreads list_stalls(const Shortlist& list, const core::Reader& reader, Stalls& result) {
  ListedThreads by_thread;
  for (const Shortlist::OfThread& each : list.threads) {
    model::Thread thread = static_cast<const model::Thread&>(*each.thread);
    thread.cpu = reader.info().cpu_of(thread);
    Listed& listed = by_thread[key_of(*each.thread)];
    listed.number = result.threads.size();
    result.threads.push_back({thread, each.kind});
    for (const Pause& pause : each.longest) {
      listed.targets.push_back({pause.hold, result.stalls.size()});
      listed.ends.push_back(pause.end);
      Stall& stall = result.stalls.emplace_back(
          Stall{each.kind, thread, pause.start, pause.end, reader.scale().ns(pause.ticks())});
      const LastEvent& after = pause.after;
      if (after.tracepoint != nullptr) stall.last_event = after.tracepoint->name;
      if (after.id) stall.handling = name_object(reader.schema(), after.id, after.begin_tsc);
    }
    std::ranges::sort(listed.ends);
  }
  return by_thread;
}

}  // namespace

std::string_view name_of(StallKind kind) noexcept {
  constexpr std::array<std::string_view, 3> kNames = {"stall", "silence", "gap"};
  return kNames[static_cast<std::size_t>(kind)];
}

void ThreadStalls::add(const Explanation& explanation) {
  ++count;
  longest_ns = std::max(longest_ns, explanation.duration_ns);
  total.add(explanation);
}

void Stalls::sort() {
  std::ranges::sort(stalls, [](const Stall& a, const Stall& b) {
    return std::tuple(b.end_tsc - b.start_tsc, a.start_tsc, a.thread.lcore) <
           std::tuple(a.end_tsc - a.start_tsc, b.start_tsc, b.thread.lcore);
  });
  std::ranges::stable_sort(threads, {}, [](const ThreadStalls& each) { return each.thread.lcore; });
}

Stalls explain_shortlist(const Shortlist& list, const core::Reader& first_pass) {
  constexpr std::size_t kUnlisted = SIZE_MAX;
  Stalls result{first_pass.scale()};
  if (list.threads.empty()) return result;
  const ListedThreads by_thread = list_stalls(list, first_pass, result);
  CauseSweep sweep(first_pass.source(),
                   [&](std::size_t thread, std::size_t tag, Explanation explanation) {
                     result.threads[thread].add(explanation);
                     if (tag != kUnlisted) result.stalls[tag].explanation = std::move(explanation);
                   });
  std::uint64_t longest_unlisted = 0;
  for (const Shortlist::OfThread& each : list.threads) {
    const std::size_t number = sweep.watch(*each.thread);
    longest_unlisted = std::max(longest_unlisted, each.longest_unlisted_ticks);
    for (const Delays::Target& target : by_thread.at(key_of(*each.thread)).targets) {
      const Stall& stall = result.stalls[target.stall];
      sweep.add(number, stall.start_tsc, stall.end_tsc, target.stall);
    }
  }
  core::Reader reader(first_pass.traces(), first_pass.query().widened());
  Delays delays(reader.schema(), result.stalls, [&](const model::Stream& thread) {
    const auto found = by_thread.find(key_of(thread));
    return found != by_thread.end() ? found->second.targets : std::vector<Delays::Target>();
  });
  for (model::Batch batch; reader.next(batch);) {
    delays.take(batch);
    if (batch.events.empty()) break;
    for (const model::Event* event : batch.others) {
      if (event->kind != model::Kind::stall || first_pass.query().selects_objects()) continue;
      const auto found = by_thread.find(key_of(*event->thread));
      const std::uint64_t start = start_of_stall(*event);
      if (found != by_thread.end() && is_in_window(first_pass, start, event->tsc) &&
          !std::ranges::binary_search(found->second.ends, event->tsc)) {
        sweep.add(found->second.number, start, event->tsc, kUnlisted);
      }
    }
    const std::uint64_t now = batch.events.back().tsc;
    sweep.advance(now - std::min(now, longest_unlisted));
  }
  delays.finish();
  sweep.finish();
  result.sort();
  return result;
}

Stalls find_stalls(const core::TraceSet& traces, const core::Query& query, std::size_t top) {
  core::Reader reader(traces, query);
  PauseAnalysis pauses(top);
  run_pass(reader, {&pauses});
  return explain_shortlist(pauses.snapshot(), reader);
}

}  // namespace shmtrace::analysis
