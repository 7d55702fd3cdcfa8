// A flight recorder: saves the moments around each slow or hung object, or stall.
#pragma once

#include <functional>
#include <string>

#include "capture/watch/detector.hpp"

namespace shmtrace::capture {

struct WatchOptions {
  Thresholds thresholds;
  core::Query query;  ///< Which objects are watched. Files hold every event.
  std::string directory;
  std::uint64_t before_ns = 100'000'000;
  std::uint64_t after_ns = 100'000'000;
  std::uint64_t hold_off_ns = 10 * kNsPerSecond;
  /// How long a file waits for the end of an object that has passed its threshold.
  std::uint64_t patience_ns = kNsPerSecond;
  std::uint64_t history_bytes = std::uint64_t{256} << 20;
  std::size_t max_files = 100;
  bool allows_unknown_types = false;  ///< They may register later, so they only get a warning.
};

/// Carried from one run of the application to the next. Each incident is counted once, in one of
/// the last five.
struct WatchTotals {
  std::uint64_t events = 0;
  std::uint64_t lost = 0;
  std::uint64_t objects = 0;
  std::uint64_t files = 0;
  std::uint64_t failed_files = 0;
  std::uint64_t joined = 0;  ///< They fell within another's file.
  std::uint64_t held_off = 0;
  std::uint64_t over_cap = 0;
};

/// All are called on the thread that called watch().
struct WatchHooks {
  /// Asked between rounds. After a yes, the rest is read and what is pending is saved.
  std::function<bool()> should_stop = [] { return false; };
  std::function<void(const std::string& path, const std::string& cause)> on_saved =
      [](const std::string&, const std::string&) {};
  std::function<void(const std::string&)> say = [](const std::string&) {};
};

/// Watches until the writer is gone or a hook says so. If reading fails, what is pending is still
/// saved before the Error is passed on. A file that cannot be written is reported and counted.
void watch(model::LiveSource& source, const WatchOptions& options, const WatchHooks& hooks,
           WatchTotals& totals);

/// The same for a trace that no longer changes.
void watch_still(model::Source& source, const WatchOptions& options, const WatchHooks& hooks,
                 WatchTotals& totals);

}  // namespace shmtrace::capture
