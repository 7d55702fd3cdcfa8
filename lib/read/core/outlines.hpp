// What an outline is good for: telling where events lie, and opening lanes in their middle.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "model/source.hpp"

namespace shmtrace::core {

[[nodiscard]] std::uint64_t events_in(const model::Outline& outline) noexcept;

/// Turns times into counts of events and back, to within a stretch of each lane.
class Density {
 public:
  explicit Density(const model::Outline& outline);

  [[nodiscard]] std::uint64_t events() const noexcept { return events_; }
  /// Those in stretches with bookkeeping, which every reader goes through.
  [[nodiscard]] std::uint64_t unskippable_events() const noexcept { return unskippable_; }
  [[nodiscard]] std::uint64_t events_before(std::uint64_t tsc) const noexcept;
  /// The latest time that at most this many events precede.
  [[nodiscard]] std::uint64_t tsc_after(std::uint64_t events) const noexcept;

 private:
  struct Point {
    std::uint64_t tsc;
    std::uint64_t events_before;
  };
  std::vector<Point> points_;
  std::uint64_t events_ = 0;
  std::uint64_t unskippable_ = 0;
};

/// Opens a source's lanes so that they give every event from a time on, in the order that a whole
/// pass would. Of what precedes it they give the bookkeeping, and some events.
class LanesFrom {
 public:
  LanesFrom(model::Source& source, const model::Outline& outline, std::uint64_t tsc);

  [[nodiscard]] std::unique_ptr<model::Lane> open(std::size_t lane);
  /// By record id: the begins among the events that no lane gives.
  [[nodiscard]] const std::map<std::uint32_t, std::uint64_t>& skipped_begins() const noexcept {
    return skipped_begins_;
  }
  /// Whether a lane has still to give an event that is stamped by then.
  [[nodiscard]] bool has_unread_until(std::uint64_t tsc) const noexcept;
  /// From now on they give only the stretches with bookkeeping.
  void skip_the_rest() noexcept { skips_rest_ = true; }

 private:
  class Cursor;

  model::Source& source_;
  const model::Outline& outline_;
  std::vector<std::size_t> firsts_;  ///< By lane: the first stretch that is needed.
  std::vector<std::size_t> unread_;  ///< By lane: the first that has not been read to its end.
  std::map<std::uint32_t, std::uint64_t> skipped_begins_;
  bool skips_rest_ = false;
};

}  // namespace shmtrace::core
