// Trouble on demand, so that there is something to find in a trace.
#pragma once

#include <chrono>
#include <deque>

#include "io.hpp"
#include "options.hpp"

namespace target {

using Clock = std::chrono::steady_clock;

/// One for each poller.
class Faults {
 public:
  explicit Faults(const Options& options) : options_(options) {}

  /// Runs `next` at once, or from a later poll() if this I/O is to be slow in this stage.
  void pass(Stage stage, const Command& command, Continuation next);
  void poll();

  /// Blocks the whole thread, as a lock or a log flush would, if this I/O is to do so.
  void stall_if_due(const Command& command) const;
  [[nodiscard]] bool hangs(const Command& command) const { return command.number == options_.hang; }
  [[nodiscard]] bool fails(const Command& command) const {
    return options_.fail_every != 0 && command.number % options_.fail_every == 0;
  }

 private:
  struct Held {
    Clock::time_point until;
    Continuation next;
  };

  const Options& options_;
  std::deque<Held> held_;  ///< All wait equally long, so the oldest is due first.
};

}  // namespace target
