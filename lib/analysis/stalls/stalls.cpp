#include "analysis/stalls/stalls.hpp"

#include <algorithm>
#include <numeric>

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
    thread.cpu = reader.schema().info_of(thread.process).cpu_of(thread);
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

constexpr std::size_t kUnlisted = SIZE_MAX;

/// For these of the result's stalls. `also` gets each batch that has events.
template <class Also>
void find_delayed(core::Reader& reader, const ListedThreads& by_thread,
                  std::vector<std::size_t> stalls, Stalls& result, Also also) {
  std::ranges::sort(stalls);
  const auto targets_of = [&](const model::Stream& thread) {
    std::vector<Delays::Target> targets;
    if (const auto found = by_thread.find(key_of(thread)); found != by_thread.end()) {
      std::ranges::copy_if(found->second.targets, std::back_inserter(targets),
                           [&](const Delays::Target& each) {
                             return std::ranges::binary_search(stalls, each.stall);
                           });
    }
    return targets;
  };
  Delays delays(reader.schema(), result.stalls, targets_of, true);
  for (model::Batch batch; reader.next(batch);) {
    delays.take(batch);
    if (!batch.events.empty()) also(batch);
  }
  delays.finish();
}

void sweep_unlisted(const model::Batch& batch, const core::Reader& first_pass,
                    const ListedThreads& by_thread, CauseSweep& sweep) {
  for (const model::Event* event : batch.others) {
    if (event->kind != model::Kind::stall) continue;
    const auto found = by_thread.find(key_of(*event->thread));
    const std::uint64_t start = start_of_stall(*event);
    if (found != by_thread.end() && is_in_window(first_pass, start, event->tsc) &&
        !std::ranges::binary_search(found->second.ends, event->tsc)) {
      sweep.add(found->second.number, start, event->tsc, kUnlisted);
    }
  }
}

/// Without the kernel's events, nothing explains them.
void add_unlisted(const Shortlist::OfThread& found, ThreadStalls& listed) {
  if (found.kind != StallKind::stall) return;
  const std::uint64_t rest = found.sum.ns - listed.total.duration_ns;
  listed.total.add({.duration_ns = rest, .unexplained_ns = rest});
  listed.count = found.sum.count;
}

/// Of threads that the kernel events of one source may explain.
Stalls explain_with(model::Source& kernel, const Shortlist& list, const core::Reader& first_pass) {
  Stalls result{.scale = first_pass.scale()};
  if (list.threads.empty()) return result;
  const ListedThreads by_thread = list_stalls(list, first_pass, result);
  CauseSweep sweep(kernel, [&](std::size_t thread, std::size_t tag, Explanation explanation) {
    result.threads[thread].add(explanation);
    if (tag != kUnlisted) result.stalls[tag].explanation = std::move(explanation);
  });
  std::uint64_t longest_unlisted = 0;
  std::vector<core::TimeSpan> spans(result.stalls.size());
  for (const Shortlist::OfThread& each : list.threads) {
    const std::size_t number = sweep.watch(*each.thread);
    longest_unlisted = std::max(longest_unlisted, each.longest_unlisted_ticks);
    for (const auto& [hold, index] : by_thread.at(key_of(*each.thread)).targets) {
      sweep.add(number, result.stalls[index].start_tsc, result.stalls[index].end_tsc, index);
      // Every object that it delayed has an event in here.
      spans[index] = {hold.resume,
                      std::max(hold.resume, later_by(hold.latest_begin, list.longest_life_ticks))};
    }
  }
  const bool sums_all = !first_pass.query().selects_objects();
  if (sums_all && has_kernel_events(kernel.info())) {
    core::Reader reader(first_pass.traces(), first_pass.query().widened());
    std::vector<std::size_t> all(spans.size());
    std::iota(all.begin(), all.end(), 0);
    find_delayed(reader, by_thread, all, result, [&](const model::Batch& batch) {
      sweep_unlisted(batch, first_pass, by_thread, sweep);
      const std::uint64_t now = batch.events.back().tsc;
      sweep.advance(now - std::min(now, longest_unlisted));
    });
    sweep.finish();
  } else {
    look_again(first_pass, spans,
               [&](core::Reader& reader, const std::vector<std::size_t>& stalls) {
                 find_delayed(reader, by_thread, stalls, result, [](const model::Batch&) {});
               });
    sweep.finish();
    for (std::size_t i = 0; sums_all && i < list.threads.size(); ++i)
      add_unlisted(list.threads[i], result.threads[i]);
  }
  return result;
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
  std::ranges::stable_sort(threads, {}, [](const ThreadStalls& each) {
    return std::pair(each.thread.process, each.thread.lcore);
  });
}

Stalls explain_shortlist(const Shortlist& list, const core::Reader& first_pass) {
  Stalls result{.scale = first_pass.scale(), .lost_events = list.lost_events, .gaps = list.gaps};
  const std::vector<model::Source*> kernels = kernel_sources_of(first_pass.traces());
  for (std::size_t process = 0; process < kernels.size(); ++process) {
    model::Source* kernel = first_pass.traces().sources()[process];
    if (kernels[process] != kernel) continue;
    Shortlist part = list;
    std::erase_if(part.threads, [&](const Shortlist::OfThread& each) {
      return kernels[each.thread->process] != kernel;
    });
    Stalls found = explain_with(*kernel, part, first_pass);
    std::ranges::move(found.stalls, std::back_inserter(result.stalls));
    std::ranges::move(found.threads, std::back_inserter(result.threads));
  }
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
