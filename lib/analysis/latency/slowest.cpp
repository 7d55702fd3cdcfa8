#include "analysis/latency/slowest.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace shmtrace::analysis {
namespace {

/// Of two that took equally long, the one that began first, which a parent does.
bool is_slower(const SlowObject& a, const SlowObject& b) noexcept {
  const auto depth = [](const SlowObject& each) {
    return std::ranges::find(each.ancestors, model::ObjectId{}) - each.ancestors.begin();
  };
  if (a.ticks != b.ticks) return a.ticks > b.ticks;
  return std::tuple(a.begin_tsc, depth(a), a.id.bits()) <
         std::tuple(b.begin_tsc, depth(b), b.id.bits());
}

}  // namespace

void SlowestObjects::add(const SlowObject& object) {
  heap_.push_back(object);
  std::ranges::push_heap(heap_, is_slower);
  if (heap_.size() <= count_) return;
  std::ranges::pop_heap(heap_, is_slower);
  heap_.pop_back();
}

std::vector<SlowObject> choose_slowest(std::vector<SlowObject> all, std::size_t count) {
  std::ranges::sort(all, is_slower);
  std::vector<SlowObject> chosen;
  std::set<std::uint64_t> listed;
  const auto is_listed = [&](model::ObjectId id) { return listed.contains(id.bits()); };
  for (const SlowObject& object : all) {
    if (chosen.size() == count) break;
    if (std::ranges::any_of(object.ancestors, is_listed)) continue;
    listed.insert(object.id.bits());
    chosen.push_back(object);
  }
  return chosen;
}

}  // namespace shmtrace::analysis
