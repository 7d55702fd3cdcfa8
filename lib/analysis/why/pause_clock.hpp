// The time since each thread's previous event.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/event.hpp"

namespace shmtrace::analysis::why {

class PauseClock {
 public:
  void meet(std::size_t threads) {
    last_tsc_.resize(threads, kUnmet);
    first_tsc_.resize(threads, 0);
  }

  /// The ticks of the pause that `event` ends. It is 0 at a thread's start and across a gap.
  [[nodiscard]] std::uint64_t pause_before(const model::Event& event) noexcept {
    std::uint64_t& last = last_tsc_[event.thread->index];
    if (event.kind >= model::Kind::change) [[unlikely]] {
      if (event.kind == model::Kind::change) std::ranges::fill(last_tsc_, kUnknown);
      last = kUnknown;
      return 0;
    }
    if (last == kUnmet) [[unlikely]] {
      first_tsc_[event.thread->index] = event.tsc;
    }
    const std::uint64_t ticks = event.tsc > last ? event.tsc - last : 0;
    last = event.tsc;
    return ticks;
  }

  /// Goes on from where `later` stands, and calls `use(thread, start, end)` for the pauses between.
  template <class Use>
  void merge(const PauseClock& later, Use use) {
    meet(std::max(last_tsc_.size(), later.last_tsc_.size()));
    for (std::size_t thread = 0; thread < later.last_tsc_.size(); ++thread) {
      std::uint64_t& last = last_tsc_[thread];
      if (later.first_tsc_[thread] > last) use(thread, last, later.first_tsc_[thread]);
      if (later.last_tsc_[thread] != kUnmet) last = later.last_tsc_[thread];
    }
  }

 private:
  static constexpr std::uint64_t kUnknown = UINT64_MAX;
  static constexpr std::uint64_t kUnmet = UINT64_MAX - 1;
  std::vector<std::uint64_t> last_tsc_;   ///< By Stream::index.
  std::vector<std::uint64_t> first_tsc_;  ///< Likewise, or 0 if a gap came first.
};

}  // namespace shmtrace::analysis::why
