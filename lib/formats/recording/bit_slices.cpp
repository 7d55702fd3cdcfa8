#include "formats/recording/bit_slices.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace shmtrace::recording {
namespace {

using SliceGroup = std::array<std::uint64_t, 8>;
constexpr std::uint8_t kAllBits = 0xff;

/// Swaps bit b of word w with bit w of word b, in each of the eight bytes. It is its own inverse.
[[gnu::always_inline]] inline void transpose_bits(SliceGroup& words) noexcept {
  constexpr std::array<std::uint64_t, 3> kLowerBits = {0x5555555555555555, 0x3333333333333333,
                                                       0x0f0f0f0f0f0f0f0f};
#pragma GCC unroll 3
  for (unsigned step = 0; step < kLowerBits.size(); ++step) {
    const unsigned distance = 1U << step;
#pragma GCC unroll 8
    for (unsigned word = 0; word < words.size(); ++word) {
      if ((word & distance) != 0) continue;
      const std::uint64_t swapped =
          (words[word] >> distance ^ words[word + distance]) & kLowerBits[step];
      words[word] ^= swapped << distance;
      words[word + distance] ^= swapped;
    }
  }
}

[[gnu::always_inline]] inline std::uint8_t* slice_group(const std::uint8_t* bytes,
                                                        std::uint8_t* out) noexcept {
  SliceGroup words;
  std::uint64_t any = 0;
#pragma GCC unroll 8
  for (std::size_t word = 0; word < words.size(); ++word) {
    std::memcpy(&words[word], bytes + 8 * word, 8);
    any |= words[word];
  }
  any |= any >> 32;
  any |= any >> 16;
  const auto mask = static_cast<std::uint8_t>(any | any >> 8);
  *out++ = mask;
  if (mask == 0) return out;
  if (mask == kAllBits) {
    std::memcpy(out, bytes, kSliceGroupBytes);
    return out + kSliceGroupBytes;
  }
  transpose_bits(words);
#pragma GCC unroll 8
  for (unsigned bit = 0; bit < words.size(); ++bit) {
    std::memcpy(out, &words[bit], 8);
    out += 8 * std::size_t{(mask >> bit) & 1U};
  }
  return out;
}

/// For each mask and bit, where that bit's slice starts. The last is where they all end.
constexpr auto kSliceOffsets = [] {
  std::array<std::array<std::uint8_t, 9>, 256> offsets{};
  for (unsigned mask = 0; mask < offsets.size(); ++mask) {
    for (unsigned bit = 0; bit <= 8; ++bit)
      offsets[mask][bit] = static_cast<std::uint8_t>(8 * std::popcount(mask & ((1U << bit) - 1)));
  }
  return offsets;
}();

}  // namespace

std::size_t slice_bits(std::span<const std::uint8_t> plane, std::uint8_t* out) noexcept {
  std::uint8_t* end = out;
  for (; plane.size() >= kSliceGroupBytes; plane = plane.subspan(kSliceGroupBytes))
    end = slice_group(plane.data(), end);
  if (!plane.empty()) {
    std::array<std::uint8_t, kSliceGroupBytes> padded{};
    std::memcpy(padded.data(), plane.data(), plane.size());
    end = slice_group(padded.data(), end);
  }
  return static_cast<std::size_t>(end - out);
}

void unslice_bits(ByteReader& in, std::uint8_t* plane, std::size_t plane_bytes) {
  ByteReader rest = in;  // A local one stays in registers.
  for (std::size_t at = 0; at < plane_bytes; at += kSliceGroupBytes) {
    const auto mask = static_cast<std::uint8_t>(rest.take(1)[0]);
    const auto& offsets = kSliceOffsets[mask];
    const char* const slices = rest.take(offsets.back()).data();
    if (mask == 0) {
      std::memset(plane + at, 0, kSliceGroupBytes);
    } else if (mask == kAllBits) {
      std::memcpy(plane + at, slices, kSliceGroupBytes);
    } else {
      SliceGroup words{};
#pragma GCC unroll 8
      for (unsigned bit = 0; bit < words.size(); ++bit) {
        if (((mask >> bit) & 1) != 0) std::memcpy(&words[bit], slices + offsets[bit], 8);
      }
      transpose_bits(words);
#pragma GCC unroll 8
      for (std::size_t word = 0; word < words.size(); ++word)
        std::memcpy(plane + at + 8 * word, &words[word], 8);
    }
  }
  in = rest;
}

}  // namespace shmtrace::recording
