#pragma once

#include <tsl/robin_map.h>

#include <cstdint>

namespace shmtrace::model {

/// Addresses share their low bits, which are all that a power-of-two table looks at.
struct MixingHash {
  std::size_t operator()(std::uint64_t key) const noexcept {
    const __uint128_t product = __uint128_t{key} * 0x9e3779b97f4a7c15;
    return static_cast<std::size_t>(product >> 64) ^ static_cast<std::size_t>(product);
  }
};

template <class Value>
using AddressMap = tsl::robin_map<std::uint64_t, Value, MixingHash>;

}  // namespace shmtrace::model
