#include "analysis/causes/tally.hpp"

#include <algorithm>

namespace shmtrace::analysis {

void CauseTally::add(const Span& span, const CauseLabels& labels) {
  if (span.to < start_ || span.from > end_) return;
  if (span.task != kNoTask) {
    // A switch at the very start is already part of the stall, and one at the very end is over.
    if (at_start_.task == kNoTask) at_start_ = {span.task, span.is_task_sure && span.from < start_};
    at_end_ = {span.task, span.is_task_sure && span.to > end_};
  }
  const std::uint64_t ticks = std::min(span.to, end_) - std::max(span.from, start_);
  if (span.is_lost) lost_ticks_ += ticks;
  if (span.label == kNoLabel || ticks == 0) return;
  ticks_[{labels[span.label].kind == CauseKind::task ? span.task : kNoTask, span.label}] += ticks;
}

void CauseTally::note_sleep(std::uint32_t task, std::uint64_t tsc) {
  if (tsc <= end_) sleeps_[task].since = std::max(tsc, start_);
}

void CauseTally::note_run(std::uint32_t task, std::uint64_t tsc) {
  const auto found = sleeps_.find(task);
  if (found == sleeps_.end()) return;
  Sleep& sleep = found->second;
  if (sleep.since) sleep.ticks += std::clamp(tsc, *sleep.since, end_) - *sleep.since;
  sleep.since.reset();
}

std::uint64_t CauseTally::ticks_of(std::uint32_t task) const {
  std::uint64_t sum = 0;
  for (auto at = ticks_.lower_bound({task, 0}); at != ticks_.end() && at->first.first == task; ++at)
    sum += at->second;
  return sum;
}

std::uint32_t CauseTally::guess_self() const {
  // Where two clocks are a little apart, one end falls into the intruder's run, which is the
  // longer.
  const auto doubt = [&](const Witness& witness) {
    return std::tuple(witness.task == kIdleTask, !witness.is_sure, ticks_of(witness.task));
  };
  const std::uint32_t task = doubt(at_start_) < doubt(at_end_) ? at_start_.task : at_end_.task;
  return task == kIdleTask ? kNoTask : task;
}

std::optional<std::uint32_t> CauseTally::find_self(TaskIdentity& identity,
                                                   const CauseLabels& labels) const {
  const auto is_at_an_end = [&](std::uint32_t task, bool surely) {
    return task != kNoTask && ((at_start_.task == task && (at_start_.is_sure || !surely)) ||
                               (at_end_.task == task && (at_end_.is_sure || !surely)));
  };
  const bool has_its_name = std::ranges::any_of(ticks_, [&](const auto& entry) {
    return entry.first.first == identity.stated && labels[entry.first.second].name == identity.name;
  });
  if (is_at_an_end(identity.observed, true)) return identity.observed;
  if (identity.stated != kNoTask && (has_its_name || identity.observed == identity.stated ||
                                     is_at_an_end(identity.stated, true))) {
    return identity.observed = identity.stated;
  }
  const bool has_sure_end = at_start_.is_sure || at_end_.is_sure;
  if ((!has_sure_end || !identity.is_pinned) && is_at_an_end(identity.stated, false)) {
    return identity.stated;
  }
  if (!identity.is_pinned) return std::nullopt;
  // The thread read the clock at both ends, so on its own CPU it is the task that ran then.
  if (at_start_.is_sure && at_end_.is_sure && at_start_.task == at_end_.task) {
    if (at_start_.task == kIdleTask) return std::nullopt;
    return identity.observed = at_start_.task;
  }
  return identity.observed != kNoTask ? identity.observed : guess_self();
}

Explanation CauseTally::explain(TaskIdentity& identity, const CauseLabels& labels,
                                const model::TimeScale& scale) const {
  const std::optional<std::uint32_t> self = find_self(identity, labels);
  Explanation result{self ? KernelMatch::found : KernelMatch::thread_not_found,
                     scale.ns(end_ - start_)};
  result.unexplained_ns = result.duration_ns;
  result.lost_ns = scale.ns(lost_ticks_);
  result.kernel_events_lost = lost_ticks_ != 0;
  if (!self) return result;

  std::map<std::uint32_t, std::uint64_t> by_label;
  for (const auto& [key, ticks] : ticks_) {
    if (key.first != *self || key.first == kNoTask) by_label[key.second] += ticks;
  }
  Explanation causes;
  for (const auto& [label, ticks] : by_label) {
    const std::uint64_t ns = scale.ns(ticks);
    if (ns != 0) causes.causes.push_back({labels[label].kind, labels[label].name, ns});
    result.unexplained_ns -= ns;
  }
  result.add(causes);  // Which sorts them.
  if (const auto found = sleeps_.find(*self); found != sleeps_.end()) {
    // A sleep whose end was not seen counts for nothing.
    result.asleep_ns = scale.ns(found->second.ticks);
  }
  return result;
}

}  // namespace shmtrace::analysis
