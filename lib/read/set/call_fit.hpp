// Fits one host's clock to another's, so that each child lies within its remote parent.
//
// Ids may be reused, shared by two clients, or those of another run. So a few calls vote on the
// offset, the winners are followed through the whole trace, and one is taken only if it explains
// most calls and no other does as well.
#pragma once

#include <optional>

#include "read/set/call_spans.hpp"

namespace shmtrace::set {

/// How far two hosts' wall clocks may disagree. Past it, the traces are taken for unrelated runs.
inline constexpr Ns kMostWallErrorNs = 60e9;

struct CallFit {
  enum class Verdict : std::uint8_t {
    fitted,
    no_common_id,
    too_far_apart,  ///< Than kMostWallErrorNs.
    no_offset_fits,
    several_offsets_fit,
  };
  Verdict verdict;
  Correction correction = {};
  std::optional<ClockFit> bounds = {};  ///< The truth is among these.
};

/// Of the clock of `mine`. `has_wall_clock` if the two start out as their wall clocks agree.
[[nodiscard]] CallFit fit_calls(const std::vector<CallSpan>& mine,
                                const std::vector<CallSpan>& theirs, bool has_wall_clock);

}  // namespace shmtrace::set
