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
  [[nodiscard]] Entry* find(std::uint64_t address) const {
    const auto found = entries_.find(address);
    return found != entries_.end() ? found->second : nullptr;
  }

  /// Null if nothing is there. The reference lasts until a new address comes.
  [[nodiscard]] Entry*& at(std::uint64_t address) {
    const auto found = entries_.find(address);
    return found != entries_.end() ? found.value() : insert(address);
  }

 private:
  [[gnu::noinline]] Entry*& insert(std::uint64_t address) {
    constexpr std::size_t kSpareAddresses = 2048;
    if (entries_.size() >= size_to_sweep_) {
      for (auto each = entries_.begin(); each != entries_.end();) {
        each = each->second == nullptr ? entries_.erase(each) : std::next(each);
      }
      size_to_sweep_ = entries_.size() + std::max(kSpareAddresses, entries_.bucket_count() / 16);
    }
    // Few collisions save more than the memory of a small map costs.
    if (entries_.size() < kSpareAddresses / 4 && entries_.bucket_count() < 8 * entries_.size()) {
      entries_.rehash(8 * entries_.size());
    }
    return entries_.emplace(address, nullptr).first.value();
  }

  model::AddressMap<Entry*> entries_;
  std::size_t size_to_sweep_ = 0;
};

}  // namespace shmtrace::core
