#include "read/core/pending_waits.hpp"

#include <utility>

namespace shmtrace::core {

void PendingWaits::add(model::Life& waiter) {
  model::Life::Wait& wait = waiter.waits.back();
  wait.is_pending = true;
  if (wait.type >= by_type_.size()) by_type_.resize(wait.type + 1);
  OfAddress& known = by_type_[wait.type][wait.address];
  if (known.waiters.size() > 2 * known.pending) {
    std::erase_if(known.waiters, [](const Waiter& each) { return !each.is_pending(); });
  }
  known.waiters.push_back({&waiter, waiter.id, waiter.waits.size() - 1});
  ++known.pending;
}

void PendingWaits::drop(model::Life& waiter) {
  for (model::Life::Wait& wait : waiter.waits) {
    if (!std::exchange(wait.is_pending, false)) continue;
    model::AddressMap<OfAddress>& addresses = by_type_[wait.type];
    if (--addresses[wait.address].pending == 0) addresses.erase(wait.address);
  }
}

}  // namespace shmtrace::core
