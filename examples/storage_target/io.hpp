// What passes between the layers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace target {

inline constexpr std::uint32_t kBlockBytes = 512;

enum class Op : std::uint8_t { read, write };

struct Command {
  std::uint64_t number = 0;  ///< From 1 on each poller. Faults choose their victims by it.
  Op op = Op::read;
  std::uint64_t lba = 0;
  std::uint32_t bytes = 0;
  std::byte* buffer = nullptr;
};

/// What to do next, without an allocation.
struct Continuation {
  void (*function)(void* context) = nullptr;
  void* context = nullptr;

  void operator()() const { function(context); }
};

}  // namespace target
