#include "analysis/stalls/delays.hpp"

#include <algorithm>

namespace shmtrace::analysis {

void Delays::take(const model::Batch& batch) {
  for (const model::Life* life : batch.finished) {
    // An object that never ended was still delayed, if it went on after the stall.
    const bool counts =
        life->outcome == model::Outcome::complete || life->outcome == model::Outcome::open;
    if (counts && (life->is_selected || !needs_selected_)) add(*life);
  }
}

void Delays::add(const model::Life& life) {
  life.for_each_visit([&](const model::Life::Visit& visit) {
    if (visit.thread->index >= targets_.size()) targets_.resize(visit.thread->index + 1);
    std::optional<std::vector<Target>>& targets = targets_[visit.thread->index];
    if (!targets) {
      std::ranges::sort(targets.emplace(targets_of_(*visit.thread)), {},
                        [](const Target& target) { return target.hold.resume; });
    }
    const auto [first, last] = holding(*targets, life.begin_tsc, visit.last_tsc);
    for (auto target = first; target != last; ++target) {
      if (++stalls_[target->stall].delayed_count > kMostDelayed) continue;
      found_[target->stall].push_back({life.begin_tsc, life.id});
    }
  });
}

void Delays::finish() {
  for (auto& [i, found] : found_) {
    std::ranges::sort(found, {},
                      [](const Found& each) { return std::pair(each.begin_tsc, each.id.bits()); });
    for (const Found& each : found) {
      stalls_[i].delayed.push_back(name_object(schema_, each.id, each.begin_tsc));
    }
  }
}

}  // namespace shmtrace::analysis
