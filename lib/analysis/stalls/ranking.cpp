#include "analysis/stalls/ranking.hpp"

#include <algorithm>

namespace shmtrace::analysis {

void PauseRanking::add(const Pause& pause) {
  longest_.insert(pause);
  if (longest_.size() > top_) longest_.erase(std::prev(longest_.end()));
  if (longest_.size() == top_) floor_ = top_ == 0 ? UINT64_MAX : longest_.rbegin()->ticks();
}

/// Of the time up to the seam, only this one knows what each pause followed.
void PauseRanking::merge(const PauseRanking& later, const std::optional<Pause>& across,
                         std::uint64_t later_start) {
  if (across) propose(*across);
  const auto is_new = [&](const Pause& pause) { return pause.start >= later_start; };
  for (const Pause& pause : later.longest_) {
    if (is_new(pause)) {
      add(pause);
    } else {
      confirm(pause.start, pause.end);
    }
  }
  std::ranges::copy_if(later.proposed_, std::back_inserter(proposed_), is_new);
}

/// An object confirms a run of pauses, which starts at its begin and ends at its last event here.
/// Between two such bounds all pauses share one fate, so only the longest few of them matter.
void PauseRanking::prune(const core::Tracker& tracker, const model::Stream& thread) {
  if (proposed_.size() < prune_at_) return;
  std::vector<std::ptrdiff_t> bounds = {std::ssize(proposed_)};
  tracker.for_each_open([&](const model::Life& life) {
    std::uint64_t last_tsc = 0;
    life.for_each_visit([&](const model::Life::Visit& visit) {
      if (visit.thread == &thread) last_tsc = visit.last_tsc;
    });
    const auto [first, last] = holding(proposed_, life.begin_tsc, last_tsc);
    bounds.insert(bounds.end(), {first - proposed_.begin(), last - proposed_.begin()});
  });
  std::ranges::sort(bounds);
  std::vector<Pause> kept;
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    const auto first = proposed_.begin() + bounds[i - 1];
    const auto last = proposed_.begin() + bounds[i];
    const auto cut = static_cast<std::size_t>(last - first) > top_
                         ? first + static_cast<std::ptrdiff_t>(top_)
                         : last;
    std::nth_element(first, cut, last, RanksHigher());
    std::ranges::sort(first, cut, {}, &Pause::end);
    std::copy_if(first, cut, std::back_inserter(kept),
                 [&](const Pause& pause) { return pause.ticks() >= floor_; });
  }
  proposed_ = std::move(kept);
  prune_at_ = std::max({kLeastToPrune, 2 * proposed_.size(), tracker.slots() / 8});
}

}  // namespace shmtrace::analysis
