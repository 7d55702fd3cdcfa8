// When so much of a trace is missing that what is left does not stand for the run.
#pragma once

#include <cstdint>

#include "model/record.hpp"

namespace shmtrace::analysis {

/// A ring that has wrapped lacks only its past, which leaves the rest a fair sample.
[[nodiscard]] inline bool is_inner(const model::Loss& loss) noexcept { return loss.from != 0; }

/// Gaps cut slow objects first, and come when the load is highest.
[[nodiscard]] inline bool is_heavy_loss(std::uint64_t complete, std::uint64_t cut,
                                        std::uint64_t kept_events,
                                        std::uint64_t inner_lost_events) noexcept {
  return cut > complete / 9 || inner_lost_events > kept_events / 4;
}

}  // namespace shmtrace::analysis
