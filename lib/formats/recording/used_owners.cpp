#include "formats/recording/used_owners.hpp"

namespace shmtrace::recording {

void UsedOwners::look_up(std::uint32_t handle, std::uint64_t tsc,
                         const model::OwnerVisitor& visit) {
  const auto [first, last] = owners_.steady_range(handle, tsc);
  const std::optional<model::Owner> owner = owners_.find(handle, tsc);
  uses_[handle] = {part_, first, last, owner && last == UINT64_MAX};
  if (owner) visit(*owner);
}

void UsedOwners::add_changes(const model::OwnerVisitor& visit) {
  constexpr std::size_t kMostGone = 1 << 16;
  const std::uint64_t seen = std::exchange(version_, owners_.version());
  if (uses_.empty()) return;
  owners_.for_each_since(seen, [&](const model::Owner& owner) {
    const auto use = uses_.find(owner.handle);
    if (use == uses_.end()) return;
    use->second = {.is_alive = owner.until == UINT64_MAX};
    visit(owner);
  });
  if (uses_.size() < kept_at_last_pruning_ + kMostGone) return;
  recent_ = {};
  std::erase_if(uses_, [](const auto& use) { return !use.second.is_alive; });
  kept_at_last_pruning_ = uses_.size();
}

}  // namespace shmtrace::recording
