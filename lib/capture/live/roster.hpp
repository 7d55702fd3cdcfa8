// Says which processes to follow, through restarts.
#pragma once

#include <deque>

#include "base/error.hpp"
#include "read/input/newcomers.hpp"

namespace shmtrace::capture {

/// Offers each run once: those that are live now, and every later one, even if it has ended by the
/// time that it is noticed. Looking takes less than half a percent of a core.
class Roster {
 public:
  /// Unless it `wants_all`, it offers none while one is being followed.
  Roster(const input::Wanted& wanted, bool wants_all, model::Problems& problems);

  /// Call it often. Without `wants_all`, several live processes are an Error at the first look, and
  /// a warning later.
  [[nodiscard]] std::optional<input::Segment> next();
  /// One of them is no longer followed.
  void release() noexcept { --followed_; }

  /// The next call of next() looks, however recently the last one did.
  void look_next_time() noexcept { next_look_ns_ = 1; }

  /// The name that it was asked for by, which may be short for its own.
  [[nodiscard]] const std::string& name_of(const input::Segment& segment) const noexcept {
    return wanted_.name.empty() ? segment.name : wanted_.name;
  }
  [[nodiscard]] bool wants_all() const noexcept { return wants_all_; }
  /// Whether next() has more without another look.
  [[nodiscard]] bool has_waiting() const noexcept { return !waiting_.empty() && has_room(); }

 private:
  [[nodiscard]] bool has_room() const noexcept { return wants_all_ || followed_ == 0; }
  void look();

  input::Wanted wanted_;
  bool wants_all_;
  model::Problems& problems_;
  input::Newcomers newcomers_;
  std::deque<input::Segment> waiting_;
  std::size_t followed_ = 0;
  std::uint64_t next_look_ns_ = 0;
};

/// What to say of a segment that could not be opened. Nothing if it is gone, since a process that
/// wrote nothing takes its file with it.
[[nodiscard]] std::optional<std::string> trouble_with(const input::Segment& segment,
                                                      const Error& error);

/// A live source pairs its clocks every second. This forgets all but the first and the last hour.
void forget_old_clock_pairs(model::TraceInfo& info);

}  // namespace shmtrace::capture
