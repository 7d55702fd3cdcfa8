#pragma once

#include <cstring>

#include "writer/runtime/signal_safe.hpp"

namespace shmtrace::functions {

/// An array that grows without malloc, which may be instrumented or interrupted. It has no
/// destructor, so that it can be thread-local.
template <class T>
class MappedArray {
 public:
  /// Makes room for `count` items, which may move them. False if there is no memory.
  [[nodiscard]] bool reserve(std::size_t count) noexcept {
    if (count <= capacity_) return true;
    const runtime::Uninterrupted uninterrupted;
    const std::size_t capacity = count > 2 * capacity_ ? count : 2 * capacity_;
    auto* items = static_cast<T*>(runtime::map_private(capacity * sizeof(T)));
    if (items == nullptr) return false;
    if (items_ != nullptr) std::memcpy(items, items_, capacity_ * sizeof(T));
    release();
    items_ = items;
    capacity_ = capacity;
    return true;
  }
  void release() noexcept {
    if (items_ != nullptr) munmap(items_, capacity_ * sizeof(T));
    *this = {};
  }

  [[nodiscard]] T* data() const noexcept { return items_; }
  [[nodiscard]] T& operator[](std::size_t index) const noexcept { return items_[index]; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

 private:
  T* items_ = nullptr;
  std::size_t capacity_ = 0;
};

}  // namespace shmtrace::functions
