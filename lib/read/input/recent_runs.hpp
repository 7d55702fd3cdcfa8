// The runs that a long-lived follower has dealt with, in bounded memory.
#pragma once

#include <cstdint>
#include <map>

#include "read/input/discovery.hpp"

namespace shmtrace::input {

/// A run is known by its file and its start. It is forgotten once many looks have not asked for it,
/// since a single look can miss a file that is being renamed.
class RecentRuns {
 public:
  /// Returns whether it is new.
  bool insert(const Segment& segment) {
    return last_looks_.insert_or_assign({segment.inode, segment.started_wall_ns}, looks_).second;
  }
  [[nodiscard]] bool recall(const Segment& segment) {
    const auto known = last_looks_.find({segment.inode, segment.started_wall_ns});
    if (known != last_looks_.end()) known->second = looks_;
    return known != last_looks_.end();
  }
  void end_look() {
    constexpr std::uint64_t kLooksKept = 64;
    if (++looks_ % kLooksKept != 0) return;
    std::erase_if(last_looks_, [&](const auto& each) { return each.second + kLooksKept < looks_; });
  }

 private:
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> last_looks_;
  std::uint64_t looks_ = 0;
};

}  // namespace shmtrace::input
