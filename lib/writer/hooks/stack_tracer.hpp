// Keeps one thread's deepest stack in the segment.
#pragma once

#include "writer/hooks/call_stack.hpp"
#include "writer/hooks/modules.hpp"

namespace shmtrace::functions {

/// It lives in zeroed memory.
class StackTracer {
 public:
  void start(const ThreadStack& stack) noexcept { stack_ = stack; }
  /// Takes the settings of the current segment, which may be another than before.
  void follow(std::uint32_t epoch, bool is_new_segment) noexcept;
  void release() noexcept;

  [[nodiscard]] bool is_deeper(std::uintptr_t sp) const noexcept {
    return sp < deepest_sp_ && stack_.extent.holds(sp);
  }
  /// Saves the stack of the function that has just been entered at `sp`. It unwinds only the frames
  /// that have changed since the last time, so a recursion costs the same at every level.
  void capture(std::uintptr_t sp, CallStack& calls, Locator& locator) noexcept;

 private:
  struct Frame {
    std::uintptr_t sp;
    abi::Location location;
  };
  class Unwinding;

  void save() noexcept;

  ThreadStack stack_;
  std::uintptr_t deepest_sp_;
  std::uint32_t epoch_;
  abi::StackArea* area_;
  std::uint32_t saves_;
  MappedArray<Frame> frames_;  ///< Outermost first.
  std::size_t count_;
  bool is_complete_;  ///< The unwinder has reached the thread's first function.
};

}  // namespace shmtrace::functions
