// Finds a thread's longest pause since any moment. Within a stall, that is where it hung.
#pragma once

#include <array>
#include <vector>

#include "analysis/stalls/ranking.hpp"

namespace shmtrace::analysis {

class RecentPauses {
 public:
  struct Recent {
    std::uint64_t start;
    std::uint64_t end;
    LastEvent after;
    bool has_held_selected = false;

    [[nodiscard]] std::uint64_t ticks() const noexcept { return end - start; }
  };

  /// In order.
  void add(std::uint64_t start, std::uint64_t end, const LastEvent& after) {
    Recent& added = unsorted_[unsorted_count_];
    added.start = start;
    added.end = end;
    added.after = after;
    if (++unsorted_count_ == unsorted_.size()) fold();
  }
  /// Those that a selected object waited through.
  void mark_held(std::uint64_t begin_tsc, std::uint64_t last_tsc);
  /// Appends those of `later` that start at `tsc` or after.
  void append(RecentPauses& later, std::uint64_t tsc);
  /// After add() of a pause that ends at or after `tsc`.
  [[nodiscard]] const Recent& longest_since(std::uint64_t tsc);

 private:
  void fold();

  std::vector<Recent> longest_;  ///< Each is longer than all that came after it.
  /// Most of them are outdone by a later one, and finding that out in bulk is the quicker.
  std::array<Recent, 64> unsorted_{};
  std::size_t unsorted_count_ = 0;
};

}  // namespace shmtrace::analysis
