// Stores a byte plane without the bits that it does not use. For noise in a few bits, such as the
// low bits of times and addresses, that is as small as zstd makes it and ten times as fast.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/bytes.hpp"

namespace shmtrace::recording {

inline constexpr std::size_t kSliceGroupBytes = 64;

/// Room that is enough for either function to write to.
[[nodiscard]] constexpr std::size_t slice_room(std::size_t plane_bytes) noexcept {
  return (plane_bytes / kSliceGroupBytes + 1) * (kSliceGroupBytes + 1);
}

/// Returns the number of bytes written.
std::size_t slice_bits(std::span<const std::uint8_t> plane, std::uint8_t* out) noexcept;
/// Throws Error if `in` ends too soon.
void unslice_bits(ByteReader& in, std::uint8_t* plane, std::size_t plane_bytes);

}  // namespace shmtrace::recording
