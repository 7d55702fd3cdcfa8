// Finds what is at an address, among the objects of one type.
#pragma once

#include <algorithm>
#include <cstdint>

#include "model/address_map.hpp"

namespace shmtrace::core {

/// Applications reuse their addresses, so one that is left empty stays in the table for a while.
template <class Entry>
class AddressTable {
 public:
  struct Cell {
    Entry* entry = nullptr;
    std::uint64_t ended_tsc = 0;  ///< Of the last object here, or 0.
    bool has_begun = false;       ///< Whether the pass has seen a begin here.
    bool is_stranger = false;     ///< Whether it was asked for before that.
  };

  [[nodiscard]] const Cell* cell(std::uint64_t address) const {
    const auto found = cells_.find(address);
    return found != cells_.end() ? &found->second : nullptr;
  }
  [[nodiscard]] Entry* find(std::uint64_t address) const {
    const Cell* found = cell(address);
    return found != nullptr ? found->entry : nullptr;
  }
  /// The reference lasts until a new address comes.
  [[nodiscard]] Cell& at(std::uint64_t address) {
    const auto found = cells_.find(address);
    return found != cells_.end() ? found.value() : insert(address);
  }
  /// Whether it may have had a cell for this address, and dropped it.
  [[nodiscard]] bool may_have_dropped(std::uint64_t address) const noexcept {
    return lowest_dropped_ <= address && address <= highest_dropped_;
  }

 private:
  [[gnu::noinline]] Cell& insert(std::uint64_t address) {
    constexpr std::size_t kSpareAddresses = 2048;
    if (cells_.size() >= size_to_sweep_) {
      for (auto each = cells_.begin(); each != cells_.end();) {
        if (each->second.entry != nullptr) {
          ++each;
          continue;
        }
        lowest_dropped_ = std::min(lowest_dropped_, each->first);
        highest_dropped_ = std::max(highest_dropped_, each->first);
        each = cells_.erase(each);
      }
      size_to_sweep_ = cells_.size() + std::max(kSpareAddresses, cells_.bucket_count() / 16);
    }
    // Few collisions save more than the memory of a small map costs.
    if (cells_.size() < kSpareAddresses / 4 && cells_.bucket_count() < 8 * cells_.size()) {
      cells_.rehash(8 * cells_.size());
    }
    return cells_.emplace(address, Cell()).first.value();
  }

  model::AddressMap<Cell> cells_;
  std::size_t size_to_sweep_ = 0;
  std::uint64_t lowest_dropped_ = UINT64_MAX;
  std::uint64_t highest_dropped_ = 0;
};

}  // namespace shmtrace::core
