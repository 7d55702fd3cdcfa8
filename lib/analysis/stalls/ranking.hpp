// The longest pauses of one thread, among those that an object confirms.
#pragma once

#include <set>
#include <vector>

#include "analysis/stalls/delays.hpp"
#include "read/core/tracker.hpp"

namespace shmtrace::analysis {

/// The event that a pause follows.
struct LastEvent {
  const model::Tracepoint* tracepoint = nullptr;  ///< Null at the thread's start and after a loss.
  model::ObjectId id{};
  std::uint64_t begin_tsc = 0;
  bool operator==(const LastEvent&) const = default;
};

struct Pause {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Hold hold = {};
  LastEvent after = {};

  [[nodiscard]] std::uint64_t ticks() const noexcept { return end - start; }
};

struct RanksHigher {
  bool operator()(const Pause& a, const Pause& b) const noexcept {
    return std::pair(b.ticks(), a.start) < std::pair(a.ticks(), b.start);
  }
};

/// Memory depends on `top` and on the number of objects in flight.
class PauseRanking {
 public:
  explicit PauseRanking(std::size_t top) : top_(top) {}

  /// Whether a pause this long, later than all so far, could be among the longest.
  [[nodiscard]] bool could_rank(std::uint64_t ticks) const noexcept { return ticks > floor_; }

  /// One that it has already stays as it is.
  void add(const Pause& pause);
  /// Keeps the pause until confirm() finds an object that it held up.
  void propose(const Pause& pause) { proposed_.push_back(pause); }
  /// Drops the proposals that cannot matter, once there are many. Every finished object must have
  /// been through confirm().
  void prune(const core::Tracker& tracker, const model::Stream& thread);
  void confirm(std::uint64_t begin_tsc, std::uint64_t last_tsc) {
    const auto [first, last] = holding(proposed_, begin_tsc, last_tsc);
    if (first == last) return;
    std::for_each(first, last, [&](const Pause& pause) { add(pause); });
    proposed_.erase(first, last);
  }

  /// Takes in what a later slice found. `across` is the pause that spans their seam, which ends at
  /// `later_start`.
  void merge(const PauseRanking& later, const std::optional<Pause>& across,
             std::uint64_t later_start);

  [[nodiscard]] const std::set<Pause, RanksHigher>& longest() const noexcept { return longest_; }
  /// No pause that was left out is longer.
  [[nodiscard]] std::uint64_t floor() const noexcept { return floor_; }

 private:
  static constexpr std::size_t kLeastToPrune = 1024;

  std::size_t top_;
  std::set<Pause, RanksHigher> longest_;
  std::vector<Pause> proposed_;  ///< In order.
  std::uint64_t floor_ = 0;
  std::size_t prune_at_ = kLeastToPrune;
};

}  // namespace shmtrace::analysis
