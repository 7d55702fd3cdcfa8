// The time since each thread's previous event.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/event.hpp"

namespace shmtrace::analysis::why {

class PauseClock {
 public:
  void meet(std::size_t threads) { last_tsc_.resize(threads, kUnknown); }

  /// The ticks of the pause that `event` ends. It is 0 at a thread's start and across a gap.
  [[nodiscard]] std::uint64_t pause_before(const model::Event& event) noexcept {
    std::uint64_t& last = last_tsc_[event.thread->index];
    if (event.kind >= model::Kind::change) [[unlikely]] {
      if (event.kind == model::Kind::change) std::ranges::fill(last_tsc_, kUnknown);
      last = kUnknown;
      return 0;
    }
    const std::uint64_t ticks = event.tsc > last ? event.tsc - last : 0;
    last = event.tsc;
    return ticks;
  }

 private:
  static constexpr std::uint64_t kUnknown = UINT64_MAX;
  std::vector<std::uint64_t> last_tsc_;  ///< By Stream::index.
};

}  // namespace shmtrace::analysis::why
