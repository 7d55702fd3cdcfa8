#include "analysis/stalls/stalls.hpp"

#include <algorithm>

#include "analysis/causes/sweep.hpp"
#include "analysis/stalls/ranking.hpp"

namespace shmtrace::analysis {
namespace {

using model::Event;
using model::Kind;

/// Finds the longest pause since any moment. Within a stall, that is where the thread hung.
class RecentPauses {
 public:
  void add(const Pause& pause) {
    constexpr std::ptrdiff_t kMost = 4096;
    while (!pauses_.empty() && pauses_.back().ticks() <= pause.ticks()) pauses_.pop_back();
    if (std::ssize(pauses_) == kMost) pauses_.erase(pauses_.begin(), pauses_.begin() + kMost / 2);
    pauses_.push_back(pause);
  }

  /// After add() of a pause that ends at or after `tsc`.
  [[nodiscard]] const Pause& longest_since(std::uint64_t tsc) const {
    const auto first = std::ranges::upper_bound(pauses_, tsc, {}, &Pause::end);
    if (first >= pauses_.end() - 1) return pauses_.back();
    return first->end - std::max(first->start, tsc) >= first[1].ticks() ? first[0] : first[1];
  }

 private:
  std::vector<Pause> pauses_;  ///< Each is longer than all that came after it.
};

struct ThreadState {
  explicit ThreadState(std::size_t top) : stalls(top), silences(top) {}

  bool is_selected = false;
  bool has_heartbeat = false;
  std::uint64_t last_tsc = 0;
  LastEvent last_event;
  RecentPauses recent;
  PauseRanking stalls;
  PauseRanking silences;

  [[nodiscard]] const PauseRanking& ranking() const { return has_heartbeat ? stalls : silences; }
};

std::uint64_t start_of_stall(const Event& event) noexcept {
  return event.tsc - std::min(event.number(0), event.tsc);
}

bool is_in_window(const core::Reader& reader, std::uint64_t start, std::uint64_t end) noexcept {
  return end >= reader.selector().since() && start <= reader.selector().until();
}

/// The first pass, which finds each thread's longest pauses.
class Ranker {
 public:
  Ranker(const core::Reader& reader, bool selects_objects, std::size_t top)
      : reader_(reader), selects_objects_(selects_objects), top_(top), lives_(reader.info()) {}

  void take(const Event& event) {
    while (threads_.size() <= event.thread->index) {
      const model::Stream& stream = reader_.streams()[threads_.size()];
      threads_.emplace_back(top_).is_selected =
          stream.kind < model::ThreadKind::unknown && reader_.selector().includes(stream);
    }
    ThreadState& thread = threads_[event.thread->index];
    if (event.kind == Kind::loss) {
      thread.last_event = {};
      return;
    }
    if (thread.is_selected) take_pause(thread, event);
    const Life* life = lives_.take(event);
    if (life == nullptr || (selects_objects_ && !life->is_selected)) return;
    for (const Life::Visit& visit : life->visits) {
      ThreadState& visited = threads_[visit.thread->index];
      (visited.has_heartbeat ? visited.stalls : visited.silences)
          .confirm(life->begin_tsc, visit.last_tsc);
    }
  }

  /// By Stream::index.
  [[nodiscard]] const std::deque<ThreadState>& threads() const noexcept { return threads_; }

 private:
  void take_pause(ThreadState& thread, const Event& event) {
    const std::uint64_t start = thread.last_tsc;
    const std::uint64_t end = thread.last_tsc = std::max(start, event.tsc);
    const Pause pause{start, end, {start, end}, thread.last_event};
    thread.recent.add(pause);
    if (event.kind == Kind::stall) return take_stall(thread, event);
    if (!thread.has_heartbeat && thread.silences.could_rank(pause.ticks()) &&
        pause.after.tracepoint != nullptr && is_in_window(reader_, start, end)) {
      thread.silences.propose(pause, lives_, *event.thread);
    }
    const bool has_object = event.link != model::Link::none && event.id;
    thread.last_event = has_object ? LastEvent{event.tracepoint, event.id, event.begin_tsc}
                                   : LastEvent{event.tracepoint};
  }

  void take_stall(ThreadState& thread, const Event& event) {
    thread.has_heartbeat = true;
    const std::uint64_t start = start_of_stall(event);
    if (!thread.stalls.could_rank(event.tsc - start) || !is_in_window(reader_, start, event.tsc)) {
      return;
    }
    // An object that another thread hands over during the stall waits too.
    const Pause& hang = thread.recent.longest_since(start);
    const Pause stall{start, event.tsc, {hang.end - 1, hang.end}, hang.after};
    if (selects_objects_ && !event.is_selected) {
      thread.stalls.propose(stall, lives_, *event.thread);
    } else {
      thread.stalls.add(stall);
    }
  }

  const core::Reader& reader_;
  bool selects_objects_;
  std::size_t top_;
  Lives lives_;
  std::deque<ThreadState> threads_;
};

/// What the second pass needs of a thread that has stalls.
struct Listed {
  std::size_t number = 0;  ///< In Stalls::threads, and in the sweep.
  std::vector<Delays::Target> targets;
  std::vector<std::uint64_t> ends;  ///< Sorted.
};

struct Shortlist {
  Stalls result;
  std::map<std::uint32_t, Listed> by_stream;
  std::uint64_t longest_unlisted = 0;  ///< In ticks, among heartbeat stalls.
};

Shortlist rank(model::Source& source, const core::Selection& selection, bool selects_objects,
               std::size_t top) {
  core::Reader reader(source, selection);
  Ranker ranker(reader, selects_objects, top);
  for (model::Batch batch; reader.next(batch);) {
    for (const Event& event : batch.events) ranker.take(event);
  }
  Shortlist list{{reader.scale()}, {}};
  for (std::uint32_t index = 0; index < ranker.threads().size(); ++index) {
    const ThreadState& state = ranker.threads()[index];
    if (state.ranking().longest().empty()) continue;
    model::Thread thread = static_cast<const model::Thread&>(reader.streams()[index]);
    thread.cpu = source.info().cpu_of(thread);
    const StallKind kind = state.has_heartbeat ? StallKind::stall : StallKind::silence;
    Listed& listed = list.by_stream[index];
    listed.number = list.result.threads.size();
    list.result.threads.push_back({thread, kind});
    list.longest_unlisted = std::max(list.longest_unlisted, state.stalls.floor());
    for (const Pause& pause : state.ranking().longest()) {
      listed.targets.push_back({pause.hold, list.result.stalls.size()});
      listed.ends.push_back(pause.end);
      Stall& stall = list.result.stalls.emplace_back(
          Stall{kind, thread, pause.start, pause.end, reader.scale().ns(pause.ticks())});
      const LastEvent& after = pause.after;
      if (after.tracepoint != nullptr) stall.last_event = after.tracepoint->name;
      if (after.id) stall.handling = name_object(reader.schema(), after.id, after.begin_tsc);
    }
    std::ranges::sort(listed.ends);
  }
  return list;
}

/// The second pass, which finds what the stalls delayed, their causes, and the totals.
void complete(model::Source& source, const core::Selection& selection, bool totals_all,
              Shortlist& list) {
  constexpr std::size_t kUnlisted = SIZE_MAX;
  Stalls& result = list.result;
  CauseSweep sweep(source, [&](std::size_t thread, std::size_t tag, Explanation explanation) {
    result.threads[thread].add(explanation);
    if (tag != kUnlisted) result.stalls[tag].explanation = std::move(explanation);
  });
  for (const auto& [index, listed] : list.by_stream) {
    sweep.watch(result.threads[listed.number].thread);
    for (const Delays::Target& target : listed.targets) {
      const Stall& stall = result.stalls[target.stall];
      sweep.add(listed.number, stall.start_tsc, stall.end_tsc, target.stall);
    }
  }
  core::Reader reader(source, {.since = selection.since,
                               .until = selection.until,
                               .ends = selection.ends,
                               .max_objects = selection.max_objects});
  Delays delays(reader, result.stalls, [&](const model::Stream& thread) {
    const auto found = list.by_stream.find(thread.index);
    return found != list.by_stream.end() ? found->second.targets : std::vector<Delays::Target>();
  });
  for (model::Batch batch; reader.next(batch);) {
    for (const Event& event : batch.events) {
      delays.take(event);
      if (event.kind != Kind::stall || !totals_all) continue;
      const auto found = list.by_stream.find(event.thread->index);
      const std::uint64_t start = start_of_stall(event);
      if (found != list.by_stream.end() && is_in_window(reader, start, event.tsc) &&
          !std::ranges::binary_search(found->second.ends, event.tsc)) {
        sweep.add(found->second.number, start, event.tsc, kUnlisted);
      }
    }
    const std::uint64_t now = batch.events.back().tsc;
    sweep.advance(now - std::min(now, list.longest_unlisted));
  }
  delays.finish();
  sweep.finish();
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

Stalls find_stalls(model::Source& source, const core::Selection& selection, std::size_t top) {
  const bool by_objects = selects_objects(selection);
  Shortlist list = rank(source, selection, by_objects, top);
  if (!list.result.stalls.empty()) complete(source, selection, !by_objects, list);
  list.result.sort();
  return std::move(list.result);
}

}  // namespace shmtrace::analysis
