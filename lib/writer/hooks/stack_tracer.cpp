#include "writer/hooks/stack_tracer.hpp"

#include <shmtrace/detail/write.h>
#include <unwind.h>

#include <algorithm>
#include <utility>

#include "writer/runtime/hook_calls.hpp"

namespace shmtrace::functions {

/// Appends frames after the known ones, innermost first, until it meets one that is still the same.
class StackTracer::Unwinding {
 public:
  Unwinding(StackTracer& tracer, Locator& locator, std::uintptr_t sp, std::uintptr_t anchor_sp)
      : tracer_(tracer), locator_(locator), sp_(sp), anchor_sp_(anchor_sp) {}

  void run() noexcept {
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* self) {
          return static_cast<Unwinding*>(self)->take(context) ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        this);
    Frame* frames = tracer_.frames_.data();
    if (!has_joined_) {
      kept_ = 0;
      tracer_.is_complete_ = has_ended_;
    }
    std::reverse(frames + tracer_.count_, frames + end_);
    if (kept_ != tracer_.count_) std::copy(frames + tracer_.count_, frames + end_, frames + kept_);
    tracer_.count_ = kept_ + (end_ - tracer_.count_);
  }

 private:
  bool take(_Unwind_Context* context) noexcept {
    int is_interrupted = 0;
    const std::uintptr_t pc = _Unwind_GetIPInfo(context, &is_interrupted);
    // It is the callee's frame address, and so this frame's stack pointer.
    const std::uintptr_t sp = _Unwind_GetCFA(context);
    has_ended_ = pc == 0;
    const bool has_begun = end_ != tracer_.count_;
    if (sp < sp_ && !has_begun) return true;  // One of the hook's own.
    if (has_ended_ || !tracer_.stack_.extent.holds(sp) || (has_begun && sp <= sp_)) return false;
    sp_ = sp;
    // Readers look just before a return address, which an interrupted instruction is not.
    const Frame frame{sp, locator_.locate(pc) + (is_interrupted != 0 ? 1 : 0)};
    if (anchor_sp_ != 0 && sp > anchor_sp_) {
      const Frame* known = tracer_.frames_.data();
      while (kept_ != 0 && known[kept_ - 1].sp < sp) --kept_;
      has_joined_ =
          kept_ != 0 && known[kept_ - 1].sp == sp && known[kept_ - 1].location == frame.location;
    }
    constexpr std::size_t kFirstFrames = 256;
    if (has_joined_ || !tracer_.frames_.reserve(std::max(end_ + 1, kFirstFrames))) return false;
    tracer_.frames_[end_++] = frame;
    return true;
  }

  StackTracer& tracer_;
  Locator& locator_;
  std::uintptr_t sp_;
  std::uintptr_t anchor_sp_;
  std::size_t kept_ = tracer_.count_;
  std::size_t end_ = tracer_.count_;
  bool has_joined_ = false;
  bool has_ended_ = false;
};

void StackTracer::follow(std::uint32_t epoch, bool is_new_segment) noexcept {
  if (is_new_segment) area_ = nullptr;
  if (std::exchange(epoch_, epoch) != epoch || is_new_segment) deepest_sp_ = stack_.extent.end();
}

void StackTracer::release() noexcept {
  if (area_ != nullptr) shmtrace_hooks_release_stack_area(stack_.extent.end() - deepest_sp_);
  frames_.release();
}

void StackTracer::capture(std::uintptr_t sp, CallStack& calls, Locator& locator) noexcept {
  if (area_ == nullptr) area_ = shmtrace_hooks_take_stack_area();
  deepest_sp_ = area_ != nullptr ? sp : 0;  // A thread that is refused asks again after a reset.
  if (area_ == nullptr) return;
  Unwinding(*this, locator, sp, calls.anchor_sp()).run();
  calls.anchor();
  if (count_ != 0) save();
}

void StackTracer::save() noexcept {
  abi::StackSnapshot& snapshot = area_->snapshots[saves_++ % area_->snapshots.size()];
  std::uint32_t saved = 0;
  // Saves frames `inner` to `outer` as one. The outermost reaches to the end of the stack.
  const auto add = [&](std::size_t inner, std::size_t outer) {
    const std::uintptr_t end = outer != 0 ? frames_[outer - 1].sp : stack_.extent.end();
    snapshot.frames[saved++] = {inner == outer ? frames_[inner].location : 0,
                                end - frames_[inner].sp,
                                outer != 0 || is_complete_ ? inner - outer + 1 : 0};
  };
  const std::size_t room = snapshot.frames.size();
  const std::size_t outer_part = room / 2 - 1;
  for (std::size_t index = count_; index-- > 0;) {
    const bool is_middle = count_ > room && saved == room / 2;
    add(index, is_middle ? outer_part : index);
    if (is_middle) index = outer_part;
  }
  snapshot.tsc = shmtrace_now();
  snapshot.stack_bytes = stack_.limit;
  snapshot.epoch = epoch_;
  snapshot.count = saved;
  snapshot.checksum = abi::checksum_of(snapshot);
}

}  // namespace shmtrace::functions
