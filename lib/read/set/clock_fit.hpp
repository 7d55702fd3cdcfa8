// The corrections of one clock that agree with what is known of the order of events.
#pragma once

#include <utility>
#include <vector>

namespace shmtrace::set {

/// Nanoseconds. A counter that has run for years needs more digits than a double has.
using Ns = long double;

/// What to add to a clock that shows `time`.
struct Correction {
  Ns anchor = 0;
  Ns offset = 0;  ///< At `anchor`.
  Ns drift = 0;

  [[nodiscard]] Ns at(Ns time) const noexcept { return offset + drift * (time - anchor); }
  [[nodiscard]] Ns applied(Ns time) const noexcept { return time + at(time); }
  /// The correction that undoes this one.
  [[nodiscard]] Correction inverse() const noexcept {
    return {anchor + offset, -offset, -drift / (1 + drift)};
  }
  /// This one, and then `next`.
  [[nodiscard]] Correction then(const Correction& next) const noexcept {
    return {anchor, next.applied(anchor + offset) - anchor, drift + next.drift * (1 + drift)};
  }
};

/// Each bound on the correction at one time is a half-plane of offsets and drifts, so those that
/// remain are a convex polygon. Its size does not depend on the number of bounds.
class ClockFit {
 public:
  /// At first, all within `slack` of `offset` at `anchor`, that drift by at most `most_drift`.
  ClockFit(Ns anchor, Ns offset, double slack, double most_drift);

  void at_least(Ns time, Ns correction) { clip(time, correction, 1); }
  void at_most(Ns time, Ns correction) { clip(time, correction, -1); }
  [[nodiscard]] bool is_empty() const noexcept { return corners_.empty(); }

  // The rest are for a fit that is not empty.
  /// The least and the greatest correction at `time`.
  [[nodiscard]] std::pair<Ns, Ns> range_at(Ns time) const noexcept;
  /// Half-way between the bounds, which is the truth if the path takes as long in each direction.
  [[nodiscard]] Correction middle() const noexcept;
  /// Whether the clock may be right as it is.
  [[nodiscard]] bool allows_none() const noexcept;
  /// How far the truth may be from `chosen`, at any time between these two.
  [[nodiscard]] Ns error_of(const Correction& chosen, Ns from, Ns until) const noexcept;

 private:
  struct Corner {
    double offset;  ///< From `offset_`.
    double drift;
  };

  void clip(Ns time, Ns correction, double sign);
  /// The least and the greatest offset that goes with `drift`.
  [[nodiscard]] std::pair<double, double> offsets_for(double drift) const noexcept;

  Ns anchor_;
  Ns offset_;
  std::vector<Corner> corners_;
};

}  // namespace shmtrace::set
