#include "writer/hooks/call_stack.hpp"

#include <algorithm>

namespace shmtrace::functions {
namespace {

constexpr std::size_t kFirstOpenCalls = 256;
constexpr std::size_t kMostOpenCalls = std::size_t{1} << 20;
/// Another stack has no known bounds, so a long step may be a large frame or a third stack.
constexpr std::uint8_t kMostLeaps = 8;

}  // namespace

bool CallStack::start(const Extent& own_stack) noexcept {
  if (!calls_.reserve(kFirstOpenCalls)) return false;
  own_ = own_stack;
  top_ = calls_.data();
  last_ = top_ + calls_.capacity() - 1;
  top_->entry.sp = own_.end();
  floor_ = own_.start;
  return true;
}

bool CallStack::grow() noexcept {
  const runtime::Uninterrupted uninterrupted;
  const std::size_t open = count();
  if (!calls_.reserve(calls_.capacity() + 1)) return false;
  top_ = calls_.data() + open;
  last_ = calls_.data() + calls_.capacity() - 1;
  return true;
}

void CallStack::cut(OpenCall* top) noexcept {
  top_ = top;
  anchored_ = std::min(anchored_, count());
}

OpenCall* CallStack::innermost_from(std::uintptr_t sp) const noexcept {
  const bool is_on_own = is_own(sp);
  OpenCall* call = top_;
  // Calls on the thread's own stack go on while it runs on another, but not the other way round.
  while (call != calls_.data() && (is_own(call->entry.sp) ? is_on_own && call->entry.sp < sp
                                                          : is_on_own || call->entry.sp < sp)) {
    --call;
  }
  return call;
}

void CallStack::find_caller(Hooked& entry) noexcept {
  if (top_ == calls_.data() || calls_directly(*top_, entry)) return;
  // GCC may enter an inlined function before it has popped the arguments of an earlier call.
  constexpr std::uintptr_t kUnpoppedBytes = 16;
  if (entry.site == top_->entry.site && entry.sp + kUnpoppedBytes == top_->entry.sp) {
    entry.sp = top_->entry.sp;
    return;
  }
  // A large frame may cover calls that were left without an exit. Otherwise the caller is code
  // that is not instrumented.
  constexpr std::size_t kMostCovered = 16;
  for (OpenCall* call = top_ - 1; call > top_ - std::min(count(), kMostCovered); --call) {
    if (calls_directly(*call, entry)) return cut(call);
  }
}

bool CallStack::prepare(Hooked& entry) noexcept {
  cut(innermost_from(entry.sp));
  if (top_->entry.sp == entry.sp && top_->entry.site != entry.site) {
    cut(innermost_from(entry.sp + 1));
  }
  if (is_own(entry.sp) && entry.sp < top_->entry.sp) find_caller(entry);
  if (OpenCall* left = find_same_hook(entry)) cut(left - 1);

  std::uint8_t leaps = 0;
  if (!is_own(entry.sp) && top_ != calls_.data() && !is_own(top_->entry.sp)) {
    leaps = top_->leaps;
    if (top_->entry.sp - entry.sp > kLongestStep) ++leaps;
    if (leaps > kMostLeaps) {
      cut(innermost_from(UINTPTR_MAX));
      leaps = 0;
    }
  }
  is_overflowing_ = top_ == last_ && (calls_.capacity() >= kMostOpenCalls || !grow());
  if (is_overflowing_) return false;
  top_[1].leaps = leaps;
  return true;
}

void CallStack::note_stack_in_use() noexcept {
  floor_ = is_own(top_->entry.sp) ? own_.start : UINTPTR_MAX;
}

bool CallStack::find_exit(const Hooked& exit) noexcept {
  const auto ends = [&](const OpenCall& call) {
    const Hooked& entry = call.entry;
    const std::uintptr_t distance = std::max(entry.sp, exit.sp) - std::min(entry.sp, exit.sp);
    return entry.function == exit.function && entry.site == exit.site &&
           (distance <= kLongestStep || (is_own(entry.sp) && is_own(exit.sp)));
  };
  OpenCall* const outer = innermost_from(exit.sp);
  OpenCall* found = nullptr;
  if (exit.is_tail_call()) {
    if (outer != top_ && ends(outer[1])) found = outer + 1;
  } else if (outer->entry.sp == exit.sp || !is_overflowing_) {
    // The stack pointer is lower than at the entry after alloca(), or with arguments yet to pop.
    for (OpenCall* call = outer;
         call != calls_.data() && call->entry.sp == outer->entry.sp && found == nullptr; --call) {
      if (ends(*call)) found = call;
    }
  }
  // An unknown exit on another stack says nothing of the calls that are open elsewhere.
  if (found != nullptr || is_own(exit.sp)) cut(found != nullptr ? found : outer);
  if (found != nullptr) is_overflowing_ = false;
  return found != nullptr;
}

}  // namespace shmtrace::functions
