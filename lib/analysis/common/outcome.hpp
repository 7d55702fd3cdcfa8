// What became of an object. Only complete ones have a latency.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "shared/catalog/description.hpp"

namespace shmtrace::analysis {

enum class Outcome : std::uint8_t {
  complete,
  open,    ///< When the trace ends.
  reused,  ///< Its address began again without an end.
  cut,     ///< By a gap.
  no_begin,
  abandoned,
};

inline constexpr std::array<std::string_view, 6> kOutcomeNames = {
    "complete", "open", "reused", "cut", "no_begin", "abandoned"};

/// For SPDK files only. SPDK frees a parked request at a disconnect, which looks like a very slow
/// completion.
[[nodiscard]] inline bool is_abandoned(const catalog::Description& before,
                                       const catalog::Description& end) noexcept {
  return before.name.ends_with("_REQ_EXECUTING") && end.name.ends_with("_REQ_COMPLETED");
}

}  // namespace shmtrace::analysis
