// Keeps a lane's account: written = kept + lost + cleared.
#pragma once

#include <optional>

#include "model/run.hpp"

namespace shmtrace::model {

/// Where a lane stands. Formats say how many events came before each piece that survives, and the
/// ledger turns what is missing in between into loss records.
class Ledger {
 public:
  /// The lane goes on with `thread`, after `before` events in all, at time `tsc`. Appends the
  /// records that say so.
  void resume(const Thread& thread, std::uint64_t before, std::uint64_t tsc, Words& out);

  /// Accounts for events that the caller has appended.
  void add_events(std::uint64_t count, std::uint64_t last_tsc) noexcept {
    accounted_ += count;
    last_tsc_ = last_tsc;
  }
  void follow(const Run& run);
  /// Accounts for records of any kind.
  void follow(Record records);

  [[nodiscard]] std::uint64_t accounted() const noexcept { return accounted_; }
  [[nodiscard]] std::uint64_t last_tsc() const noexcept { return last_tsc_; }
  [[nodiscard]] const std::optional<Thread>& thread() const noexcept { return thread_; }

 private:
  void switch_to(const Thread& thread, Words& out);
  void lose_up_to(std::uint64_t before, std::uint64_t tsc, Words& out);

  std::optional<Thread> thread_;
  std::uint64_t accounted_ = 0;
  std::uint64_t last_tsc_ = 0;
};

/// Turns what precedes `tsc` into cleared counts, in the records of `words` from index `start`.
void clear_before(std::uint64_t tsc, Words& words, std::size_t start);

}  // namespace shmtrace::model
