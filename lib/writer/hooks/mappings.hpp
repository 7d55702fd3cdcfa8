// What the kernel says of this process's memory. Async-signal-safe, unlike pthread_getattr_np().
#pragma once

#include <cstdint>
#include <span>

namespace shmtrace::functions {

struct Extent {
  std::uintptr_t start = 0;
  std::uintptr_t size = 0;

  [[nodiscard]] std::uintptr_t end() const noexcept { return start + size; }
  [[nodiscard]] bool holds(std::uintptr_t address) const noexcept { return address - start < size; }
};

/// The mapping that holds `address`; empty without /proc. Stores its file's path, if that fits.
[[nodiscard]] Extent find_mapping(std::uintptr_t address, std::span<char> path = {}) noexcept;

struct ThreadStack {
  Extent extent;
  std::uint64_t limit = 0;  ///< The most that it can hold; 0 if that is not known.
};

/// The stack that this thread was created with. `sp` is where it runs now.
[[nodiscard]] ThreadStack find_thread_stack(std::uintptr_t sp) noexcept;

}  // namespace shmtrace::functions
