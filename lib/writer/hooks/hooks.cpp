// The functions that -finstrument-functions calls. docs/segment-format.md has their records.
#include <shmtrace/detail/write.h>

#include <utility>

#include "writer/hooks/thread.hpp"

namespace shmtrace::functions {
namespace {

constexpr std::uint64_t kCallWords = 4;

/// Has the runtime count a record as dropped, as it does for one that interrupts another.
void count_drop(std::uint64_t switches) noexcept {
  const shmtrace_event nothing{};
  const std::uint64_t key = std::exchange(shmtrace_this_thread.key, SHMTRACE_KEY_BUSY);
  shmtrace_write_slowly(function_switch(switches), &nothing, 0, 0);
  shmtrace_this_thread.key = key;
}

[[gnu::always_inline]] inline void set_busy(std::uintptr_t sp) noexcept {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  this_thread.busy_sp = sp;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

// These write a record, and then end the hook. Whatever is rare is a tail call, so that the usual
// path needs no frame.

[[gnu::noinline]] void finish_slowly(std::uint64_t header, std::uint64_t first, std::uint64_t tsc,
                                     std::uint64_t second, abi::Switch state) noexcept {
  shmtrace_event event;
  event.header = header;
  event.tsc = tsc;
  event.object = event.size = 0;
  event.args[0].bits = first;
  event.args[1].bits = second;
  shmtrace_write_slowly(state, &event, 2, 0);
  set_busy(0);
}

/// As shmtrace_write(), for a record whose time and length are known.
[[gnu::always_inline]] inline void finish(std::uint64_t header, std::uint64_t first,
                                          std::uint64_t tsc, std::uint64_t second,
                                          std::uint64_t state) noexcept {
  if (shmtrace_this_thread.key == state) [[likely]] {
    shmtrace_this_thread.key = SHMTRACE_KEY_BUSY;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    std::uint64_t* block = shmtrace_this_thread.block;
    const std::uint64_t commit = *block;
    if (shmtrace_fits(commit, kCallWords) != 0) [[likely]] {
      shmtrace_event event;
      event.header = header;
      shmtrace_cursor cursor = shmtrace_put_fields(block, commit, &event, 0, tsc);
      shmtrace_put(&cursor, first);
      shmtrace_put(&cursor, second);
      __atomic_store_n(block, shmtrace_next_commit(commit, kCallWords, cursor.sum),
                       __ATOMIC_RELEASE);
      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      shmtrace_this_thread.key = state;
      return set_busy(0);
    }
    shmtrace_this_thread.key = state;
  }
  finish_slowly(header, first, tsc, second, static_cast<abi::Switch>(state));
}

/// The header of an entry or an exit that has this many written calls around it.
constexpr std::uint64_t call_header(std::uint64_t id, std::uint64_t depth) noexcept {
  return id | kCallWords << SHMTRACE_RECORD_WORDS_SHIFT | depth << SHMTRACE_RECORD_OWNER_SHIFT;
}

/// `call` has just been popped.
[[gnu::always_inline]] inline void finish_exit(std::uint64_t state, const OpenCall& call,
                                               std::uint64_t now) noexcept {
  finish(call_header(SHMTRACE_ID_FUNCTION_EXIT, (&call - 1)->callee_depth), call.location, now,
         now - call.tsc, state);
}

/// Whether the hook that is marked as busy will never resume, since a handler has jumped out of it.
[[gnu::cold]] bool is_abandoned(const Thread& thread, std::uintptr_t sp) noexcept {
  if (!thread.calls.is_own(sp) || (thread.calls.is_own(thread.busy_sp) && sp < thread.busy_sp)) {
    return false;
  }
  stack_t handler_stack{};
  return sigaltstack(nullptr, &handler_stack) == 0 && (handler_stack.ss_flags & SS_ONSTACK) == 0;
}

/// Marks the thread as busy and brings it up to date. False if the hook has nothing more to do.
bool begin_slowly(Thread& thread, std::uintptr_t sp) noexcept {
  if (thread.busy_sp != 0) [[unlikely]] {
    if (!is_abandoned(thread, sp)) {
      count_drop(thread.switches);
      return false;
    }
    shmtrace_this_thread.key = 0;
    thread.switches = 0;
  }
  set_busy(sp);
  if ((thread.switches != 0 && thread.switches == read_switches()) || follow_switches(sp)) {
    return true;
  }
  set_busy(0);
  return false;
}

[[gnu::noinline]] void enter_slowly(std::uintptr_t function, std::uintptr_t site, std::uintptr_t sp,
                                    std::uintptr_t pc) noexcept {
  Thread& thread = this_thread;
  if (!begin_slowly(thread, sp)) return;
  const std::uint64_t switches = thread.switches;
  Hooked entry{function, site, sp, pc};
  if (!thread.calls.prepare(entry)) {
    count_drop(switches);
    return set_busy(0);
  }
  const OpenCall& caller = thread.calls.top();
  const std::uintptr_t call_site = thread.calls.call_site(entry);
  OpenCall& call = thread.calls.push(entry);
  thread.calls.note_stack_in_use();
  call.is_written = call.is_in_root = false;
  if (StackTracer& tracer = thread.tables->stack_tracer;
      traces_stacks(switches) && tracer.is_deeper(sp)) {
    tracer.capture(sp, thread.calls, thread.locator);
  }
  if (function_switch(switches) != 0) {
    call.location = thread.locator.locate(function);
    thread.tables->filter.decide(call, caller);
  }
  call.callee_depth = caller.callee_depth + (call.is_written ? 1 : 0);
  if (!call.is_written) return set_busy(0);
  const abi::Location return_location = thread.locator.locate(call_site);
  call.tsc = shmtrace_now();
  finish(call_header(SHMTRACE_ID_FUNCTION_ENTRY, caller.callee_depth), call.location, call.tsc,
         return_location, function_switch(switches));
}

[[gnu::noinline]] void leave_slowly(std::uintptr_t function, std::uintptr_t site, std::uintptr_t sp,
                                    std::uintptr_t pc) noexcept {
  Thread& thread = this_thread;
  if (!begin_slowly(thread, sp)) return;
  if (thread.calls.find_exit({function, site, sp, pc})) {
    const OpenCall& call = thread.calls.top();
    thread.calls.pop();
    if (call.is_written) return finish_exit(function_switch(thread.switches), call, shmtrace_now());
  } else if (thread.calls.is_overflowing()) {
    count_drop(thread.switches);
  }
  set_busy(0);
}

// Plain switches have no stack tracer in their high half, so they are the function tracer's switch.

[[gnu::always_inline]] inline void finish_entry(const Hooked& entry, std::uintptr_t call_site,
                                                std::uint64_t now,
                                                std::uint64_t switches) noexcept {
  Thread& thread = this_thread;
  const std::uint32_t depth = thread.calls.top().callee_depth;
  const abi::Location caller = thread.locator.locate_recent(call_site);
  const abi::Location location = thread.locator.locate_recent(entry.function);
  OpenCall& call = thread.calls.push(entry);
  call.tsc = now;
  call.location = location;
  call.callee_depth = depth + 1;
  call.is_written = true;
  finish(call_header(SHMTRACE_ID_FUNCTION_ENTRY, depth), location, now, caller, switches);
}

/// The thread is busy.
[[gnu::noinline]] void enter_if_inlined(std::uintptr_t function, std::uintptr_t site,
                                        std::uintptr_t sp, std::uintptr_t pc,
                                        std::uint64_t switches, std::uint64_t now) noexcept {
  const Hooked entry{function, site, sp, pc};
  if (this_thread.calls.is_plainly_inlined(entry) && this_thread.locator.is_recent(function, pc))
      [[likely]] {
    return finish_entry(entry, pc, now, switches);
  }
  set_busy(0);
  enter_slowly(function, site, sp, pc);
}

// Reading the counter waits for earlier instructions, so these two do it first.

[[gnu::always_inline]] inline void enter(const Hooked& entry, std::uint64_t switches) noexcept {
  Thread& thread = this_thread;
  if (thread.busy_sp != 0 || switches != thread.plain_switches) [[unlikely]] {
    return enter_slowly(entry.function, entry.site, entry.sp, entry.pc);
  }
  set_busy(entry.sp);
  const std::uint64_t now = shmtrace_read_counter();
  if (!thread.calls.is_plain_call(entry) || !thread.locator.is_recent(entry.function, entry.site))
      [[unlikely]] {
    return enter_if_inlined(entry.function, entry.site, entry.sp, entry.pc, switches, now);
  }
  finish_entry(entry, entry.site, now, switches);
}

[[gnu::always_inline]] inline void leave(const Hooked& exit, std::uint64_t switches) noexcept {
  Thread& thread = this_thread;
  if (thread.busy_sp == 0 && switches == thread.plain_switches) [[likely]] {
    set_busy(exit.sp);
    const std::uint64_t now = shmtrace_read_counter();
    if (thread.calls.is_plain_exit(exit)) [[likely]] {
      const OpenCall& call = thread.calls.top();
      thread.calls.pop();
      return finish_exit(switches, call, now);
    }
    set_busy(0);
  }
  leave_slowly(exit.function, exit.site, exit.sp, exit.pc);
}

std::uintptr_t address(const void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

/// Or GCC works it out again at each use.
std::uintptr_t in_register(const void* pointer) noexcept {
  __asm__("" : "+r"(pointer));
  return address(pointer);
}

}  // namespace

extern "C" SHMTRACE_EXPORT SHMTRACE_UNTRACED void __cyg_profile_func_enter(void* function,
                                                                           void* site) noexcept {
  if (const std::uint64_t switches = read_switches(); switches != 0) [[unlikely]] {
    enter({address(function), address(site), in_register(__builtin_dwarf_cfa()),
           address(__builtin_return_address(0))},
          switches);
  }
}

extern "C" SHMTRACE_EXPORT SHMTRACE_UNTRACED void __cyg_profile_func_exit(void* function,
                                                                          void* site) noexcept {
  if (const std::uint64_t switches = read_switches(); switches != 0) [[unlikely]] {
    leave({address(function), address(site), in_register(__builtin_dwarf_cfa()),
           address(__builtin_return_address(0))},
          switches);
  }
}

}  // namespace shmtrace::functions
