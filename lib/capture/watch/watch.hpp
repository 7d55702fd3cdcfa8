// A flight recorder: saves the moments around each slow or hung object, stall or chosen event.
#pragma once

#include <functional>
#include <string>

#include "capture/live/roster.hpp"
#include "capture/watch/detector.hpp"
#include "capture/watch/saved.hpp"

namespace shmtrace::capture {

inline constexpr std::uint64_t kLeastHistoryBytes = 1 << 20;

struct WatchOptions {
  Thresholds thresholds;
  std::vector<filter::Expression> expressions;  ///< An event that matches one is an incident.
  core::Query query;  ///< Which objects are watched. Files hold every event.
  std::string directory;
  std::uint64_t before_ns = 100'000'000;
  std::uint64_t after_ns = 100'000'000;
  std::uint64_t hold_off_ns = 10 * kNsPerSecond;
  /// How long a file waits for the end of an object that has passed its threshold.
  std::uint64_t patience_ns = kNsPerSecond;
  std::uint64_t history_bytes = std::uint64_t{256} << 20;
  std::size_t max_files = 100;
  /// And fields. They may register later, so they only get a warning.
  bool allows_unknown_types = false;
};

/// Carried from one run of the application to the next. Each incident is counted once, in one of
/// the last six.
struct WatchTotals {
  std::uint64_t events = 0;
  std::uint64_t lost = 0;
  std::uint64_t objects = 0;
  std::uint64_t unsaved = 0;  ///< Their files are still to come.
  std::uint64_t files = 0;
  std::uint64_t failed_files = 0;
  std::uint64_t joined = 0;  ///< They fell within another's file.
  std::uint64_t held_off = 0;
  std::uint64_t over_cap = 0;
};

/// All but `explain` are called on the thread that called watch().
struct WatchHooks {
  /// Asked between rounds. After a yes, the rest is read and what is pending is saved.
  std::function<bool()> should_stop = [] { return false; };
  /// Gives Saved::finding for a file that is whole, beside the reading.
  std::function<std::string(const std::string& path)> explain = [](const std::string&) {
    return std::string();
  };
  std::function<void(const Saved&)> on_saved = [](const Saved&) {};
  std::function<void(const std::string&)> say = [](const std::string&) {};
};

/// Watches until the writer is gone or a hook says so. If reading fails, what is pending is still
/// saved before the Error is passed on. A file that cannot be written is reported and counted.
void watch(model::LiveSource& source, const WatchOptions& options, const WatchHooks& hooks,
           WatchTotals& totals);

using LiveOpener = std::function<std::unique_ptr<model::LiveSource>(const std::string& path)>;

/// Watches every process of `roster` until a hook says so. They share the history's bytes and the
/// cap on files, and each file holds one of them. One that cannot be read is damage.
void watch_all(Roster& roster, const LiveOpener& open, const WatchOptions& options,
               const WatchHooks& hooks, WatchTotals& totals, model::Problems& problems);

/// As watch(), for a trace that no longer changes.
void watch_still(model::Source& source, const WatchOptions& options, const WatchHooks& hooks,
                 WatchTotals& totals);

}  // namespace shmtrace::capture
