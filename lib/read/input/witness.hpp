// Which events show that others are missing before them, by a trace's Rules.
#pragma once

#include <vector>

#include "model/schema.hpp"

namespace shmtrace::input {

/// What one tracepoint's events do to their address.
struct WitnessRole {
  catalog::Role role = catalog::Role::none;
  bool can_witness = false;
  bool may_follow_end = false;  ///< As Rules::step_after_end.
  std::uint16_t type = model::kNoType;
  std::optional<std::uint32_t> context = {};
};

/// By record id.
[[nodiscard]] std::vector<WitnessRole> witness_roles(const model::Schema& schema);

/// What an address's events so far have left there.
struct AddressState {
  std::uint64_t context = 0;
  bool is_open = false;
  bool has_context = false;

  /// Whether this event cannot be the address's next.
  [[nodiscard]] bool is_contradicted(const WitnessRole& by, std::uint64_t object,
                                     std::uint64_t its_context) const noexcept {
    if (by.role == catalog::Role::begins) return is_open;
    if (by.role == catalog::Role::step) return !is_open && !by.may_follow_end;
    // The parent of a split ends with its own address there.
    return is_open && has_context && by.context && its_context != context && its_context != object;
  }

  void follow(const WitnessRole& event, std::uint64_t its_context) noexcept {
    if (event.may_follow_end) return;
    if (event.role == catalog::Role::begins) context = its_context;
    if (event.role != catalog::Role::step)
      has_context = event.role == catalog::Role::begins && event.context;
    is_open = event.role != catalog::Role::ends;
  }
};

}  // namespace shmtrace::input
