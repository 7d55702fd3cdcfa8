// Decides which incidents get a file, and what each file covers.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "capture/watch/watch.hpp"

namespace shmtrace::capture {

/// One file's worth of incidents.
struct Capture {
  std::vector<Incident> incidents;  ///< The first is its cause.
  std::uint64_t unlisted = 0;       ///< More that fell within it.
  std::uint64_t suppressed = 0;     ///< Since the file before.
};

/// The captures whose time is not over yet, oldest first.
class Captures {
 public:
  Captures(const WatchOptions& options, const model::TimeScale& scale, WatchTotals& totals);

  void raise(const Incident& incident);
  /// Returns false if no capture lists that object.
  bool update(const Incident& incident);

  [[nodiscard]] bool empty() const noexcept { return pending_.empty(); }
  /// Whether there is nothing more to wait for, for the oldest.
  [[nodiscard]] bool is_due(std::uint64_t now) const;
  /// It still counts among WatchTotals::unsaved.
  [[nodiscard]] Capture take();

  [[nodiscard]] Span span_of(const Capture& capture) const;
  /// The earliest tick that any of them needs, or the largest.
  [[nodiscard]] std::uint64_t needed_from() const;

 private:
  [[nodiscard]] std::uint64_t patient_until(const Capture& capture) const;
  bool join(const Incident& incident);

  std::uint64_t before_;
  std::uint64_t after_;
  std::uint64_t hold_off_;
  std::uint64_t patience_;
  std::size_t max_files_;
  WatchTotals& totals_;
  std::deque<Capture> pending_;
  std::uint64_t quiet_until_ = 0;
  std::uint64_t suppressed_ = 0;
};

}  // namespace shmtrace::capture
