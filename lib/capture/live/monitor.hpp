// Follows running applications, and says what they did since it was last asked.
#pragma once

#include <functional>
#include <list>
#include <memory>

#include "analysis/live/reading.hpp"
#include "capture/live/roster.hpp"
#include "capture/record/affinity.hpp"
#include "model/source.hpp"
#include "read/core/query.hpp"

namespace shmtrace::capture {

struct MonitorOptions {
  core::Query query;
  bool wants_detail = false;  ///< As for LiveTally.
  std::function<std::unique_ptr<model::LiveSource>(const std::string& path, model::Problems&)> open;
  model::Problems::Sink say;
};

/// It runs on the caller's thread, and keeps nothing of a process that has ended. A process that
/// cannot be read is reported and counted, and the others go on.
class Monitor {
 public:
  /// Reads what the rings of the running processes hold, which is then the first take(). What they
  /// had overwritten by now is no loss. Throws UsageError or Error.
  Monitor(Roster& roster, MonitorOptions options);
  ~Monitor();

  /// Reads once, and sleeps for as long as suits the rate of events, but not past `until_ns` on the
  /// monotonic clock.
  void step(std::uint64_t until_ns);
  /// Reads all that has been written by now.
  void catch_up();
  [[nodiscard]] analysis::Readings take();
  /// How far all has been read, on the monotonic clock.
  [[nodiscard]] std::uint64_t settled_ns() const noexcept { return settled_ns_; }

 private:
  struct Followed;

  std::size_t read_all();
  void settle();
  std::size_t admit(bool was_running);
  /// Returns false once it is no longer followed.
  bool read(Followed& process, std::size_t& events);
  void fail(const input::Segment& segment, const std::string& cause);

  Roster& roster_;
  MonitorOptions options_;
  std::list<std::unique_ptr<Followed>> followed_;
  analysis::Readings ended_;
  CoreAvoider avoider_;
  std::uint64_t nap_ns_;
  std::uint64_t polled_ns_ = 0;
  std::uint64_t settled_ns_ = 0;
};

}  // namespace shmtrace::capture
