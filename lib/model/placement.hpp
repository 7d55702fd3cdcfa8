// Where one process stands among those that are read together. The defaults are those of a trace
// that is read alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace shmtrace::model {

/// From a process's own ticks to the timeline's, and back. The timeline never runs slower, so no
/// two ticks meet and the way back is exact.
struct ClockMap {
  static constexpr unsigned kSlopeBits = 48;
  static constexpr std::uint64_t kUnitSlope = std::uint64_t{1} << kSlopeBits;

  std::uint64_t from = 0;  ///< An own tick, and the timeline's for it.
  std::uint64_t to = 0;
  std::uint64_t slope = kUnitSlope;

  [[nodiscard]] bool is_identity() const noexcept { return from == to && slope == kUnitSlope; }
  [[nodiscard]] std::uint64_t on_timeline(std::uint64_t own) const noexcept {
    return clamped(to + (near(own, from) * slope >> kSlopeBits));
  }
  [[nodiscard]] std::uint64_t own(std::uint64_t tsc) const noexcept {
    if (slope == kUnitSlope) return tsc - to + from;
    const __int128_t scaled = near(tsc, to) * kUnitSlope;
    return clamped(from + (scaled + (scaled > 0 ? slope - 1 : 0)) / slope);
  }

 private:
  /// A damaged time may be any number, and must not overflow a product.
  static __int128_t near(std::uint64_t tsc, std::uint64_t anchor) noexcept {
    return std::clamp<__int128_t>(__int128_t{tsc} - anchor, -INT64_MAX, INT64_MAX);
  }
  static std::uint64_t clamped(__int128_t tsc) noexcept {
    return static_cast<std::uint64_t>(std::clamp<__int128_t>(tsc, 0, UINT64_MAX - 1));
  }
};

/// What ties a process's clock to that of the first.
enum class Alignment : std::uint8_t {
  reference,
  same_counter,
  fitted,      ///< So that children lie within their parents.
  given,       ///< By the user.
  wall_clock,  ///< As good as the two hosts' own agreement, which the traces do not tell.
  none,        ///< Its ticks are taken as they are.
};

[[nodiscard]] constexpr std::string_view name_of(Alignment alignment) noexcept {
  constexpr std::string_view kNames[] = {"reference", "same_counter", "fitted",
                                         "given",     "wall_clock",   "none"};
  return kNames[static_cast<std::size_t>(alignment)];
}

/// The parent that a join found in another process.
struct JoinedParent {
  std::uint64_t address = 0;
  std::uint64_t number = 0;
  std::uint32_t process = 0;
  std::uint32_t record_id = 0;  ///< Of its begin; 0 if there is no parent.
};

struct Placement {
  ClockMap clock;
  std::uint64_t own_rate = 0;  ///< Where `clock` has changed Process::tsc_rate.
  Alignment alignment = Alignment::reference;
  /// What was added to its times at its start: to its wall clock, or without one to its counter.
  std::int64_t offset_ns = 0;
  double drift_ppm = 0;
  /// How far any of its times may be off. Nothing if that is not known.
  std::optional<std::uint64_t> error_ns = 0;
  /// Processes with one number read one counter.
  std::uint32_t counter = 0;
  /// Those with one number are aligned well enough for one's objects to be another's parents.
  std::uint32_t circle = 0;
  /// How far its times may be off against the first of its circle.
  std::optional<std::uint64_t> error_in_circle_ns = 0;

  std::uint32_t joined_record_id = 0;  ///< The tracepoint that begins the objects of `joined`.
  std::vector<JoinedParent> joined;    ///< By the object's number.
};

}  // namespace shmtrace::model
