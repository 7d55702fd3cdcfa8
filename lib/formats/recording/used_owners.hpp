#pragma once

#include <array>
#include <unordered_map>
#include <utility>

#include "model/owners.hpp"
#include "model/record.hpp"

namespace shmtrace::recording {

/// Chooses the owners for a circular file, whose parts have no room for all that ever lived.
///
/// Invariant: an event's owner is in the event's part or a later one, and so lasts as long.
class UsedOwners {
 public:
  explicit UsedOwners(const model::Owners& owners) noexcept : owners_(owners) {}

  /// Visits the owner of an event that has just been written, unless this part has it.
  void add_event(std::uint32_t handle, std::uint64_t tsc, const model::OwnerVisitor& visit) {
    auto& [recent_handle, recent] = recent_[handle % recent_.size()];
    if (recent == nullptr || recent_handle != handle) recent = &uses_[recent_handle = handle];
    const Use& use = *recent;
    if (use.part != part_ || tsc < use.first_tsc || tsc > use.last_tsc) look_up(handle, tsc, visit);
  }
  /// Visits what has been learned since about the handles of those events.
  void add_changes(const model::OwnerVisitor& visit);
  void start_part() noexcept { ++part_; }

 private:
  struct Use {
    std::uint64_t part = 0;  ///< In which the following holds; 0 for none.
    std::uint64_t first_tsc = 0;
    std::uint64_t last_tsc = 0;
    bool is_alive = false;
  };

  void look_up(std::uint32_t handle, std::uint64_t tsc, const model::OwnerVisitor& visit);

  const model::Owners& owners_;
  std::unordered_map<std::uint32_t, Use> uses_;
  std::array<std::pair<std::uint32_t, const Use*>, 256> recent_{};
  std::uint64_t part_ = 1;
  std::uint64_t version_ = 0;
  std::size_t kept_at_last_pruning_ = 0;
};

}  // namespace shmtrace::recording
