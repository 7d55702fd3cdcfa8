// Numbers the places on the paths of one type of request.
#pragma once

#include <vector>

#include "analysis/why/paths.hpp"
#include "model/address_map.hpp"

namespace shmtrace::analysis::why {

/// A stage, by Tracepoint::pooled_index, and the type of its object's parent.
struct PlaceKey {
  std::uint32_t from;
  std::uint32_t to;
  std::uint16_t parent_type;

  [[nodiscard]] std::uint64_t bits() const noexcept {
    return std::uint64_t{from} << 40 | std::uint64_t{to} << 16 | parent_type;
  }
};

[[nodiscard]] inline PlaceKey place_of(const Piece& piece) noexcept {
  return {piece.from, piece.to, piece.node.parent_type};
}

class Places {
 public:
  static constexpr std::uint32_t kMost = 1024;
  /// Stands for all that come after the first kMost.
  static constexpr std::uint32_t kNone = kMost;

  [[nodiscard]] std::uint32_t number(PlaceKey key) {
    if (key.to < recent_.size() && recent_[key.to].first == key.bits()) [[likely]] {
      return recent_[key.to].second;
    }
    return look_up(key);
  }
  [[nodiscard]] const std::vector<PlaceKey>& keys() const noexcept { return keys_; }
  [[nodiscard]] bool has_overflowed() const noexcept { return has_overflowed_; }
  /// From now on no place is new.
  void close() noexcept { is_closed_ = true; }

 private:
  [[gnu::noinline]] std::uint32_t look_up(PlaceKey key) {
    auto found = numbers_.find(key.bits());
    if (found == numbers_.end()) {
      if (is_closed_ || keys_.size() == kMost) {
        has_overflowed_ = true;
        return kNone;
      }
      found = numbers_.emplace(key.bits(), static_cast<std::uint32_t>(keys_.size())).first;
      keys_.push_back(key);
    }
    if (key.to >= recent_.size()) recent_.resize(key.to + 1, {UINT64_MAX, 0});
    recent_[key.to] = *found;
    return found->second;
  }

  std::vector<PlaceKey> keys_;
  model::AddressMap<std::uint32_t> numbers_;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> recent_;  ///< By `to`.
  bool is_closed_ = false;
  bool has_overflowed_ = false;
};

}  // namespace shmtrace::analysis::why
