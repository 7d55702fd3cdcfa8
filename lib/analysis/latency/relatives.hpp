// Gives each object the group of its relative of one type, as a request takes its I/O's disk.
#pragma once

#include <vector>

#include "analysis/latency/grouping.hpp"

namespace shmtrace::analysis {

/// An object's own value counts first, then that of its first descendant with one, then that of its
/// nearest ancestor.
class Relatives {
 public:
  void take(const core::Reader& reader, const model::Batch& batch, Grouping& grouping);
  /// For an object of the last batch.
  [[nodiscard]] std::uint32_t group_of(const model::Life& life) const noexcept;

 private:
  struct Member {
    model::ObjectId id{};
    model::ObjectId parent{};
    std::uint32_t parent_slot = 0;
    std::uint32_t own = Grouping::kNoValue;
    std::uint32_t below = Grouping::kNoValue;
    std::uint32_t above = Grouping::kNoValue;

    [[nodiscard]] std::uint32_t for_children() const noexcept {
      return own != Grouping::kNoValue ? own : above;
    }
  };

  [[nodiscard]] bool has_parent(const Member& member) const noexcept {
    return member.parent && members_[member.parent_slot].id == member.parent;
  }
  void inherit(Member& member) const noexcept;

  std::vector<Member> members_;  ///< By slot.
};

}  // namespace shmtrace::analysis
