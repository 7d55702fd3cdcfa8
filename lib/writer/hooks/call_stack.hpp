// The calls that a thread has open, which give each exit its depth and its duration.
//
// Entries and exits do not always pair up: longjmp and Clang's exceptions skip exits, coroutines
// interleave them, and tracing may start anywhere. So a call is known by its stack pointer, and an
// exit that cannot be tied to an open call gives nothing. Stacks grow downwards.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include "writer/hooks/mapped_array.hpp"
#include "writer/hooks/mappings.hpp"

namespace shmtrace::functions {

/// One call of a hook.
struct Hooked {
  std::uintptr_t function;
  std::uintptr_t site;  ///< Its return address; for an inlined function, that of the one around it.
  std::uintptr_t sp;    ///< Just before the hook was called.
  std::uintptr_t pc;    ///< Where the hook returns to.

  /// The function has popped its frame and jumped to the exit hook.
  [[nodiscard]] bool is_tail_call() const noexcept { return pc == site; }
};

struct alignas(64) OpenCall {
  Hooked entry;
  std::uint64_t tsc;
  abi::Location location;
  std::uint32_t callee_depth;  ///< How many written calls are open, with this one.
  bool is_written;
  bool is_in_root;
  std::uint8_t leaps;  ///< Steps too long for one frame, since the thread left its own stack.
};

class CallStack {
 public:
  /// False if there is no memory.
  [[nodiscard]] bool start(const Extent& own_stack) noexcept;
  void release() noexcept { calls_.release(); }
  void forget() noexcept { cut(calls_.data()); }

  /// The innermost call, or a stand-in for the thread itself.
  [[nodiscard]] OpenCall& top() const noexcept { return *top_; }
  /// Whether an address is on the stack that the thread was created with.
  [[nodiscard]] bool is_own(std::uintptr_t sp) const noexcept { return own_.holds(sp); }

  /// Whether push() is right for this entry without prepare(), as a call or as inlined code.
  [[nodiscard]] bool is_plain_call(const Hooked& entry) const noexcept {
    if (entry.sp <= floor_ || top_ == last_ || entry.sp >= top_->entry.sp) return false;
    // A callback from uninstrumented code needs prepare() only the first time.
    const Hooked& previous = top_[1].entry;
    return top_ == calls_.data() || calls_directly(*top_, entry) ||
           (previous.sp == entry.sp && previous.site == entry.site);
  }
  [[nodiscard]] bool is_plainly_inlined(const Hooked& entry) const noexcept {
    return entry.sp == top_->entry.sp && entry.site == top_->entry.site && entry.sp > floor_ &&
           top_ != last_ && find_same_hook(entry) == nullptr;
  }
  /// Drops the calls that this entry shows to be over, and makes room. False if there is none.
  [[nodiscard]] bool prepare(Hooked& entry) noexcept;
  /// A place in the caller, before push(). An inlined function's `site` is one level too far out.
  [[nodiscard]] std::uintptr_t call_site(const Hooked& entry) const noexcept {
    return entry.sp == top_->entry.sp ? entry.pc : entry.site;
  }
  OpenCall& push(const Hooked& entry) noexcept {
    OpenCall* const call = top_ + 1;
    call->entry = entry;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);  // A handler may jump out at any point.
    top_ = call;
    return *call;
  }
  /// Call it after push() if prepare() was needed.
  void note_stack_in_use() noexcept;

  /// Whether top() is the call that this exit ends.
  [[nodiscard]] bool is_plain_exit(const Hooked& exit) const noexcept {
    const Hooked& entry = top_->entry;
    if (entry.function != exit.function || entry.site != exit.site) return false;
    if (!exit.is_tail_call()) return entry.sp == exit.sp;
    return exit.sp - entry.sp - 1 < kLongestStep && top_[-1].entry.sp >= exit.sp;
  }
  /// Makes top() the call that this exit ends, if that is open.
  [[nodiscard]] bool find_exit(const Hooked& exit) noexcept;
  void pop() noexcept { --top_; }
  [[nodiscard]] bool is_overflowing() const noexcept { return is_overflowing_; }

  /// The stack pointer of the innermost call that has been open since the last anchor(), or 0.
  /// It is right only while every entry goes through prepare().
  [[nodiscard]] std::uintptr_t anchor_sp() const noexcept {
    return anchored_ != 0 ? calls_[anchored_].entry.sp : 0;
  }
  void anchor() noexcept { anchored_ = count(); }
  void drop_anchor() noexcept { anchored_ = 0; }

 private:
  /// No two stacks hold frames of one function this close together.
  static constexpr std::uintptr_t kLongestStep = 2048;

  /// Whether the entry's return address is where a call from `caller` has put it.
  __attribute__((no_sanitize("address", "thread"))) static bool calls_directly(
      const OpenCall& caller, const Hooked& entry) noexcept {
#if defined(__x86_64__)
    return reinterpret_cast<const std::uintptr_t*>(caller.entry.sp)[-1] == entry.site;
#else
    return caller.entry.sp > entry.sp;  // It went in a register, so there is nothing to check.
#endif
  }
  /// Inlined functions share a stack pointer, but one that comes again has been left.
  [[nodiscard]] OpenCall* find_same_hook(const Hooked& entry) const noexcept {
    for (OpenCall* call = top_; call->entry.sp == entry.sp; --call) {
      if (call->entry.pc == entry.pc) return call;
    }
    return nullptr;
  }
  [[nodiscard]] std::size_t count() const noexcept {
    return static_cast<std::size_t>(top_ - calls_.data());
  }
  void cut(OpenCall* top) noexcept;
  /// The innermost call that is not below `sp` on its stack, nor on one that the thread has left.
  [[nodiscard]] OpenCall* innermost_from(std::uintptr_t sp) const noexcept;
  void find_caller(Hooked& entry) noexcept;
  [[nodiscard]] bool grow() noexcept;

  OpenCall* top_ = nullptr;
  OpenCall* last_ = nullptr;
  std::uintptr_t floor_ = 0;  ///< Of the thread's own stack, or UINTPTR_MAX if top() is on another.
  MappedArray<OpenCall> calls_;
  Extent own_;
  std::size_t anchored_ = 0;
  bool is_overflowing_ = false;
};

}  // namespace shmtrace::functions
