#pragma once

#include <set>

#include "read/input/arrivals.hpp"

namespace shmtrace::input {

/// Gives every run of an application once, however many run at a time. It may be asked thousands of
/// times a second.
class Newcomers {
 public:
  enum class Look : std::uint8_t { if_due, now };

  /// Segments that are dead by now are of earlier runs.
  Newcomers(Wanted wanted, model::Problems& problems) : arrivals_(std::move(wanted), problems) {}

  /// Oldest first.
  [[nodiscard]] std::vector<Segment> take(Look look);
  [[nodiscard]] std::uint64_t nap_ns() const noexcept { return arrivals_.nap_ns(); }

 private:
  [[nodiscard]] bool is_due();

  Arrivals arrivals_;
  RecentRuns given_;
  /// At the last look, of the files that do not tell their start.
  std::set<std::uint64_t> live_inodes_;
  std::pair<std::int64_t, std::int64_t> directory_time_;
  std::uint64_t changed_ns_ = 0;
  std::uint64_t looked_ns_ = 0;
};

}  // namespace shmtrace::input
