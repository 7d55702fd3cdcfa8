// Waits for objects that have not begun yet.
#pragma once

#include <cstdint>
#include <vector>

#include "model/address_map.hpp"
#include "model/life.hpp"

namespace shmtrace::core {

/// It holds a wait only while the waiter is in flight, so waits that nothing answers do not pile
/// up.
class PendingWaits {
 public:
  /// For the last of the life's waits.
  void add(model::Life& waiter);
  /// Before the tracker reuses a life that has finished.
  void drop(model::Life& waiter);

  /// Calls `visit(Life& waiter, Life::Wait&)` for each wait for this object, and forgets them.
  template <class Visit>
  void answer(std::uint16_t type, std::uint64_t address, Visit visit) {
    if (type >= by_type_.size()) return;
    const auto found = by_type_[type].find(address);
    if (found == by_type_[type].end()) return;
    for (const Waiter& waiter : found->second.waiters) {
      if (!waiter.is_pending()) continue;
      model::Life::Wait& wait = waiter.life->waits[waiter.index];
      wait.is_pending = false;
      visit(*waiter.life, wait);
    }
    by_type_[type].erase(found);
  }

 private:
  struct Waiter {
    model::Life* life;
    model::ObjectId id;  ///< The life is another's once it differs.
    std::size_t index;

    [[nodiscard]] bool is_pending() const noexcept {
      return life->id == id && life->waits[index].is_pending;
    }
  };
  struct OfAddress {
    std::vector<Waiter> waiters;  ///< With some that have been dropped.
    std::size_t pending = 0;
  };

  std::vector<model::AddressMap<OfAddress>> by_type_;
};

}  // namespace shmtrace::core
