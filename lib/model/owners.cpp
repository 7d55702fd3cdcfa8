#include "model/owners.hpp"

#include <shmtrace/abi/segment.hpp>

#include <set>

namespace shmtrace::model {

void Owners::add(Owner owner) {
  const auto [entry, is_new] = table_.try_emplace({owner.handle, owner.since});
  if (!is_new && entry->second == owner) return;
  entry->second = std::move(owner);
  changes_.emplace(++version_, entry->first);
}

const Owner* Owners::find(std::uint32_t handle, std::uint64_t tsc) const {
  const auto after = table_.upper_bound({handle, tsc});
  if (after == table_.begin()) return nullptr;
  const Owner& owner = std::prev(after)->second;
  return owner.handle == handle && tsc <= owner.until ? &owner : nullptr;
}

std::pair<std::uint64_t, std::uint64_t> Owners::steady_range(std::uint32_t handle,
                                                             std::uint64_t tsc) const {
  const auto after = table_.upper_bound({handle, tsc});
  const bool has_next = after != table_.end() && after->second.handle == handle;
  const std::uint64_t last = has_next ? after->second.since - 1 : UINT64_MAX;
  if (after == table_.begin() || std::prev(after)->second.handle != handle) return {0, last};
  const Owner& owner = std::prev(after)->second;
  if (tsc > owner.until) return {std::max(owner.since, owner.until + 1), last};
  return {owner.since, std::min(owner.until, last)};
}

std::vector<const Owner*> Owners::changed_since(std::uint64_t version) const {
  std::vector<const Owner*> changed;
  for (auto change = changes_.upper_bound(version); change != changes_.end(); ++change) {
    changed.push_back(&table_.at(change->second));
  }
  return changed;
}

void Owners::forget_old() {
  constexpr std::size_t kRecent = abi::kOwnerSlots;
  if (changes_.size() < 3 * kRecent) return;
  Owners kept;
  std::set<std::uint32_t> slots;
  for (auto change = changes_.rbegin(); change != changes_.rend(); ++change) {
    const bool is_newest = slots.insert(abi::owner_slot(change->second.first)).second;
    if (!is_newest && change->first + kRecent <= version_) continue;
    if (kept.table_.emplace(change->second, table_.at(change->second)).second) {
      kept.changes_.insert(*change);
    }
  }
  kept.version_ = version_ + 1;
  *this = std::move(kept);
}

}  // namespace shmtrace::model
