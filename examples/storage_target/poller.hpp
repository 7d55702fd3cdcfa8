#pragma once

#include <atomic>

#include "queue.hpp"

namespace target {

struct Result {
  Totals totals;
  double seconds = 0;
  const char* engine = "";
};

/// Pins the calling thread to `core` and polls there until the load is done or `must_stop` is set.
/// Throws std::runtime_error.
[[nodiscard]] Result run_poller(unsigned core, const Disk& disk, const Options& options,
                                const std::atomic<bool>& must_stop);

}  // namespace target
