#pragma once

#include <deque>

#include "capture/record/recorder.hpp"
#include "trace_record/options.hpp"
#include "trace_record/supply.hpp"

namespace shmtrace::app {

/// One recording, from its first process to the summary.
class Session {
 public:
  /// Without a `supply` it ends with the first process.
  Session(Options& options, model::Problems& problems, Supply* supply)
      : options_(options), problems_(problems), supply_(supply) {}

  /// The duration then includes the wait for the first process.
  void start_clock();
  /// Returns false if the supply ended without a process.
  [[nodiscard]] bool wait_for_first();
  void open(const input::Segment& segment);
  /// Returns the exit status. Throws Error.
  [[nodiscard]] int record();

 private:
  [[nodiscard]] bool is_late() const;
  [[nodiscard]] bool is_over(capture::Recorder& recorder);
  void open_new(Supply::Look look);
  void record_into(File file);
  void warn_of_missing_events(const capture::Recorder& recorder) const;
  void complain_of_event_list(const capture::Recorder& recorder) const;

  Options& options_;
  model::Problems& problems_;
  Supply* supply_;
  std::deque<std::unique_ptr<model::LiveSource>> opened_;  ///< And not yet being recorded.
  std::size_t processes_ = 0;
  std::optional<std::uint64_t> start_ns_;
  std::string unreached_by_event_list_;  ///< The name of such a process's tracer.
  bool has_events_ = false;
  bool has_failed_ = false;
};

}  // namespace shmtrace::app
