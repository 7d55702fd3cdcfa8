#include "analysis/stalls/pauses.hpp"

#include <algorithm>

namespace shmtrace::analysis {

std::unique_ptr<core::Analysis> PauseAnalysis::fresh() const {
  return std::make_unique<PauseAnalysis>(top_);
}

void PauseAnalysis::meet_threads(const core::Reader& reader) {
  while (threads_.size() < reader.streams().size()) {
    const model::Stream& stream = reader.streams()[threads_.size()];
    threads_.push_back(
        {&stream, PauseRanking(top_), PauseRanking(top_),
         stream.kind < model::ThreadKind::unknown && reader.selector().includes(stream)});
    const std::size_t begins = reader.schema().info_of(stream.process).rules->begins_of_busy_thread;
    if (begins != 0 && !reader.query().selects_objects()) threads_.back().busy.emplace(begins);
  }
}

[[gnu::noinline]] void PauseAnalysis::take_stall(const core::Reader& reader, OfThread& thread,
                                                 const model::Event& event) {
  thread.has_heartbeat = true;
  const std::uint64_t start = start_of_stall(event);
  if (is_warming_up_ || !is_in_window(reader, start, event.tsc)) return;
  ++thread.sum.count;
  thread.sum.ns += reader.scale().ns(event.tsc - start);
  if (!thread.stalls.could_rank(event.tsc - start)) return;
  // An object that another thread hands over during the stall waits too.
  const RecentPauses::Recent& hang = thread.recent.longest_since(start);
  thread.earliest_hang_tsc = std::min({thread.earliest_hang_tsc, hang.start, start});
  const Pause stall{start, event.tsc, {hang.end - 1, hang.end}, hang.after};
  if (reader.query().selects_objects() && !event.is_selected && !hang.has_held_selected) {
    thread.stalls.propose(stall);
  } else {
    thread.stalls.add(stall);
  }
}

[[gnu::noinline]] void PauseAnalysis::propose_silence(const core::Reader& reader, OfThread& thread,
                                                      const Pause& pause) {
  if (pause.after.tracepoint == nullptr || !is_in_window(reader, pause.start, pause.end)) return;
  thread.silences.propose(pause);
  if (thread.busy) thread.busy->offer(pause);
}

[[gnu::noinline]] void PauseAnalysis::take_gap(OfThread& thread, const model::Event& event) {
  if (event.kind == model::Kind::change) {
    for (OfThread& each : threads_) {
      if (each.busy) each.busy->forget();
    }
    return;
  }
  thread.last_event = {};
  if (thread.busy) thread.busy->forget();
  if (is_warming_up_) return;
  thread.has_loss = true;
  if (!thread.first_tsc) thread.starts_with_loss = true;
  if (!event.is_selected || !event.thread->is_application()) return;
  ++totals_.gaps;
  totals_.lost_events += event.loss().count;
}

void PauseAnalysis::take_events(const core::Reader& reader, const model::Batch& batch) {
  meet_threads(reader);
  OfThread* const threads = threads_.data();
  for (const model::Event& event : batch.events) {
    OfThread& thread = threads[event.thread->index];
    if (event.kind >= model::Kind::change) [[unlikely]] {
      take_gap(thread, event);
      continue;
    }
    if (!thread.is_selected) continue;
    const std::uint64_t start = thread.last_tsc;
    const std::uint64_t end = thread.last_tsc = std::max(start, event.tsc);
    if (!thread.first_tsc && !is_warming_up_) [[unlikely]]
      thread.first_tsc = end;
    thread.recent.add(start, end, thread.last_event);
    if (event.kind == model::Kind::stall) [[unlikely]] {
      take_stall(reader, thread, event);
      continue;
    }
    if (!thread.has_heartbeat && thread.silences.could_rank(end - start)) {
      propose_silence(reader, thread, {start, end, {start, end}, thread.last_event});
    }
    if (thread.busy && event.link == model::Link::begins)
      thread.busy->add_begin(end, thread.silences);
    const bool has_object = event.link != model::Link::none && event.id;
    thread.last_event = {event.tracepoint, has_object ? event.id : model::ObjectId{},
                         has_object ? event.begin_tsc : 0};
  }
}

void PauseAnalysis::prune(const core::Reader& reader, const model::Batch& batch) {
  if ((unpruned_events_ += batch.events.size()) < 8 * threads_.size()) return;
  unpruned_events_ = 0;
  for (OfThread& thread : threads_) thread.ranking().prune(reader.tracker(), *thread.stream);
}

void PauseAnalysis::warm_up(const core::Reader& reader, const model::Batch& batch) {
  is_warming_up_ = true;
  take_events(reader, batch);
  is_warming_up_ = false;
  for (const model::Event& event : batch.events) {
    const bool lacks_object =
        event.tracepoint->type != model::kNoType && event.has_object && !event.id;
    if (lacks_object || batch.latest_tsc == 0) unsure_until_ = std::max(unsure_until_, event.tsc);
  }
  for (OfThread& thread : threads_) thread.event_at_seam = thread.last_event;
  prune(reader, batch);
}

void PauseAnalysis::consume(const core::Reader& reader, const model::Batch& batch) {
  take_events(reader, batch);
  const bool selects_objects = reader.query().selects_objects();
  can_split_ = !selects_objects && reader.info().rules->begins_of_busy_thread == 0;
  for (const model::Life* life : batch.finished) {
    if (life->outcome == model::Outcome::complete || life->outcome == model::Outcome::open) {
      totals_.longest_life_ticks = std::max(totals_.longest_life_ticks, life->ticks());
    }
    if (life->outcome != model::Outcome::complete || (selects_objects && !life->is_selected))
      continue;
    life->for_each_visit([&](const model::Life::Visit& visit) {
      OfThread& thread = threads_[visit.thread->index];
      thread.ranking().confirm(life->begin_tsc, visit.last_tsc);
      // The heartbeat that reports the stall may come later.
      if (selects_objects) thread.recent.mark_held(life->begin_tsc, visit.last_tsc);
    });
  }
  since_ = reader.selector().since();
  until_ = reader.selector().until();
  prune(reader, batch);
}

bool PauseAnalysis::can_merge(const Analysis& later) const {
  const auto& other = static_cast<const PauseAnalysis&>(later);
  return std::ranges::all_of(other.threads_, [&](const OfThread& thread) {
    return thread.earliest_hang_tsc > other.unsure_until_ || other.unsure_until_ == 0;
  });
}

void PauseAnalysis::merge_thread(OfThread& thread, OfThread& later) const {
  thread.has_heartbeat |= later.has_heartbeat;
  thread.sum = {thread.sum.count + later.sum.count, thread.sum.ns + later.sum.ns};
  for (const Pause& stall : later.stalls.longest()) thread.stalls.add(stall);
  if (later.starts_with_loss) thread.last_event = {};
  std::optional<Pause> across;
  if (later.first_tsc) {
    const std::uint64_t start = thread.last_tsc;
    const std::uint64_t end = std::max(start, *later.first_tsc);
    thread.recent.add(start, end, thread.last_event);
    thread.recent.append(later.recent, end);
    if (thread.last_event.tracepoint != nullptr && end > start && end >= since_ &&
        start <= until_) {
      across = Pause{start, end, {start, end}, thread.last_event};
    }
    thread.last_tsc = std::max(end, later.last_tsc);
    // After stalls alone, the slice has only a guess of what came before them.
    if (later.last_event.tracepoint == nullptr ? later.has_loss
                                               : later.last_event != later.event_at_seam)
      thread.last_event = later.last_event;
    if (!thread.first_tsc) thread.first_tsc = later.first_tsc;
  }
  thread.silences.merge(later.silences, across, later.first_tsc.value_or(UINT64_MAX));
}

void PauseAnalysis::merge(Analysis&& later) {
  auto& other = static_cast<PauseAnalysis&>(later);
  totals_.longest_life_ticks =
      std::max(totals_.longest_life_ticks, other.totals_.longest_life_ticks);
  totals_.lost_events += other.totals_.lost_events;
  totals_.gaps += other.totals_.gaps;
  for (std::size_t index = 0; index < other.threads_.size(); ++index) {
    if (index == threads_.size()) {
      threads_.push_back(std::move(other.threads_[index]));
    } else {
      merge_thread(threads_[index], other.threads_[index]);
    }
  }
}

Shortlist PauseAnalysis::snapshot() const {
  Shortlist list = totals_;
  for (const OfThread& thread : threads_) {
    const PauseRanking& ranking = thread.has_heartbeat ? thread.stalls : thread.silences;
    if (ranking.longest().empty()) continue;
    list.threads.push_back({thread.stream,
                            thread.has_heartbeat ? StallKind::stall : StallKind::silence,
                            {ranking.longest().begin(), ranking.longest().end()},
                            thread.stalls.floor(),
                            thread.sum});
  }
  std::ranges::stable_sort(list.threads, {},
                           [](const Shortlist::OfThread& each) { return each.thread->lane; });
  return list;
}

}  // namespace shmtrace::analysis
