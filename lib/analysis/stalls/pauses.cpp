#include "analysis/stalls/pauses.hpp"

#include <algorithm>

namespace shmtrace::analysis {

void PauseAnalysis::RecentPauses::add(const Pause& pause) {
  constexpr std::ptrdiff_t kMost = 4096;
  while (!pauses_.empty() && pauses_.back().ticks() <= pause.ticks()) pauses_.pop_back();
  if (std::ssize(pauses_) == kMost) pauses_.erase(pauses_.begin(), pauses_.begin() + kMost / 2);
  pauses_.push_back(pause);
}

const Pause& PauseAnalysis::RecentPauses::longest_since(std::uint64_t tsc) const {
  const auto first = std::ranges::upper_bound(pauses_, tsc, {}, &Pause::end);
  if (first >= pauses_.end() - 1) return pauses_.back();
  return first->end - std::max(first->start, tsc) >= first[1].ticks() ? first[0] : first[1];
}

void PauseAnalysis::meet_threads(const core::Reader& reader) {
  while (threads_.size() < reader.streams().size()) {
    const model::Stream& stream = reader.streams()[threads_.size()];
    threads_.push_back(
        {&stream, PauseRanking(top_), PauseRanking(top_),
         stream.kind < model::ThreadKind::unknown && reader.selector().includes(stream)});
  }
}

void PauseAnalysis::take_stall(const core::Reader& reader, OfThread& thread,
                               const model::Event& event) {
  thread.has_heartbeat = true;
  const std::uint64_t start = start_of_stall(event);
  if (!thread.stalls.could_rank(event.tsc - start) || !is_in_window(reader, start, event.tsc))
    return;
  // An object that another thread hands over during the stall waits too.
  const Pause& hang = thread.recent.longest_since(start);
  const Pause stall{start, event.tsc, {hang.end - 1, hang.end}, hang.after};
  if (reader.query().selects_objects() && !event.is_selected) {
    thread.stalls.propose(stall);
  } else {
    thread.stalls.add(stall);
  }
}

void PauseAnalysis::take_pause(const core::Reader& reader, OfThread& thread,
                               const model::Event& event) {
  const std::uint64_t start = thread.last_tsc;
  const std::uint64_t end = thread.last_tsc = std::max(start, event.tsc);
  const Pause pause{start, end, {start, end}, thread.last_event};
  thread.recent.add(pause);
  if (event.kind == model::Kind::stall) return take_stall(reader, thread, event);
  if (!thread.has_heartbeat && thread.silences.could_rank(pause.ticks()) &&
      pause.after.tracepoint != nullptr && is_in_window(reader, start, end)) {
    thread.silences.propose(pause);
  }
  const bool has_object = event.link != model::Link::none && event.id;
  thread.last_event = has_object ? LastEvent{event.tracepoint, event.id, event.begin_tsc}
                                 : LastEvent{event.tracepoint};
}

void PauseAnalysis::consume(const core::Reader& reader, const model::Batch& batch) {
  meet_threads(reader);
  for (const model::Event& event : batch.events) {
    OfThread& thread = threads_[event.thread->index];
    if (event.kind == model::Kind::loss) [[unlikely]] {
      thread.last_event = {};
    } else if (thread.is_selected) {
      take_pause(reader, thread, event);
    }
  }
  const bool selects_objects = reader.query().selects_objects();
  for (const model::Life* life : batch.finished) {
    if (life->outcome != model::Outcome::complete || (selects_objects && !life->is_selected))
      continue;
    life->for_each_visit([&](const model::Life::Visit& visit) {
      threads_[visit.thread->index].ranking().confirm(life->begin_tsc, visit.last_tsc);
    });
  }
  if ((unpruned_events_ += batch.events.size()) < 8 * threads_.size()) return;
  unpruned_events_ = 0;
  for (OfThread& thread : threads_) thread.ranking().prune(reader.tracker(), *thread.stream);
}

void PauseAnalysis::merge(Analysis&& later) {
  std::vector<OfThread>& others = static_cast<PauseAnalysis&>(later).threads_;
  for (std::size_t index = 0; index < others.size(); ++index) {
    OfThread& other = others[index];
    if (index == threads_.size()) {
      threads_.push_back(std::move(other));
      continue;
    }
    threads_[index].has_heartbeat |= other.has_heartbeat;
    for (const Pause& pause : other.stalls.longest()) threads_[index].stalls.add(pause);
    for (const Pause& pause : other.silences.longest()) threads_[index].silences.add(pause);
  }
}

Shortlist PauseAnalysis::snapshot() const {
  Shortlist list;
  for (const OfThread& thread : threads_) {
    const PauseRanking& ranking = thread.has_heartbeat ? thread.stalls : thread.silences;
    if (ranking.longest().empty()) continue;
    list.threads.push_back({thread.stream,
                            thread.has_heartbeat ? StallKind::stall : StallKind::silence,
                            ranking.longest(), thread.stalls.floor()});
  }
  std::ranges::stable_sort(list.threads, {},
                           [](const Shortlist::OfThread& each) { return each.thread->lane; });
  return list;
}

}  // namespace shmtrace::analysis
