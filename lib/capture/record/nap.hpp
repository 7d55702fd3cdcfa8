// How long a follower of a live trace sleeps between two looks.
#pragma once

#include <algorithm>
#include <cstdint>

namespace shmtrace::capture {

/// A 1 MiB ring holds a millisecond of a fast writer, but an idle one deserves a quiet follower.
inline constexpr std::uint64_t kShortestNapNs = 200'000;

[[nodiscard]] constexpr std::uint64_t next_nap_ns(std::uint64_t last_ns, bool is_idle) noexcept {
  constexpr std::uint64_t kLongestNapNs = 4'000'000;
  return is_idle ? std::min(last_ns + last_ns / 4, kLongestNapNs) : kShortestNapNs;
}

}  // namespace shmtrace::capture
