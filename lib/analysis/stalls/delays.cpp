#include "analysis/stalls/delays.hpp"

#include <algorithm>

namespace shmtrace::analysis {

ObjectName name_object(const model::Schema& schema, model::ObjectId id, std::uint64_t begin_tsc) {
  return {schema.name_of(id), schema.handle_of(id, begin_tsc)};
}

void Delays::add(const Life& life) {
  for (const Life::Visit& visit : life.visits) {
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
  }
}

void Delays::finish() {
  // An object that never ended was still delayed, if it went on after the stall.
  const std::vector<Life>& lives = lives_.all();
  for (std::uint32_t slot = 0; slot < lives.size(); ++slot) {
    if (lives[slot].is_open && !reader_.objects().is_cut(slot)) add(lives[slot]);
  }
  for (std::size_t i = 0; i < stalls_.size(); ++i) {
    std::ranges::sort(found_[i], {},
                      [](const Found& each) { return std::pair(each.begin_tsc, each.id.bits()); });
    for (const Found& each : found_[i]) {
      stalls_[i].delayed.push_back(name_object(reader_.schema(), each.id, each.begin_tsc));
    }
  }
}

}  // namespace shmtrace::analysis
