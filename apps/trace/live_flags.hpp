// What `top` and `metrics` share: the choice of running processes, and when to stop.
#pragma once

#include "base/clock.hpp"
#include "base/error.hpp"
#include "capture/live/monitor.hpp"
#include "common/program.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {

class LiveFlags {
 public:
  void declare(Flags& flags) {
    declare_segment_flags(flags, wanted_);
    flags.toggle("--all", wants_all_, "Every process that -s matches, later ones too");
    reading_.declare(flags);
    flags.duration("-t,--duration", duration_ns_, "Stop after this long; a bare number is seconds",
                   kNsPerSecond);
    flags.duration("-d,--interval", interval_ns_, "The time between two updates (1s)",
                   kNsPerSecond);
  }

  /// Starts the duration. Throws UsageError.
  void start() {
    constexpr std::uint64_t kShortestIntervalNs = 10'000'000;
    if (interval_ns_ < kShortestIntervalNs) throw UsageError("--interval must be at least 10ms");
    catch_stop_signals();
    if (duration_ns_ != 0) end_ns_ = later_by(system_ns(), duration_ns_);
  }

  [[nodiscard]] const input::Wanted& wanted() const noexcept { return wanted_; }
  [[nodiscard]] std::uint64_t interval_ns() const noexcept { return interval_ns_; }
  /// On the monotonic clock.
  [[nodiscard]] std::uint64_t end_ns() const noexcept { return end_ns_; }
  [[nodiscard]] bool should_stop() const { return stop_signal() != 0 || system_ns() >= end_ns_; }

  [[nodiscard]] capture::Roster roster(model::Problems& problems) const {
    return {wanted_, wants_all_, problems};
  }
  [[nodiscard]] capture::MonitorOptions options(bool wants_detail,
                                                model::Problems::Sink sink) const {
    return {reading_.query(), wants_detail,
            [this](const std::string& path, model::Problems& problems) {
              return reading_.open_live(path, problems);
            },
            std::move(sink)};
  }

 private:
  input::Wanted wanted_;
  bool wants_all_ = false;
  ReadingFlags reading_;
  std::uint64_t duration_ns_ = 0;
  std::uint64_t interval_ns_ = kNsPerSecond;
  std::uint64_t end_ns_ = UINT64_MAX;
};

}  // namespace shmtrace::app
