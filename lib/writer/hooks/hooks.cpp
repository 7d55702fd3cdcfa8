// The functions that -finstrument-functions calls. docs/segment-format.md has their records.
#include <shmtrace/detail/write.h>

#include <utility>

#include "writer/hooks/thread.hpp"

namespace shmtrace::functions {
namespace {

[[gnu::always_inline]] inline void write_record(std::uint64_t switches, std::uint64_t id,
                                                std::uint64_t depth, std::uint64_t tsc,
                                                std::uint64_t first,
                                                std::uint64_t second) noexcept {
  shmtrace_event event;
  event.header = id | depth << SHMTRACE_RECORD_OWNER_SHIFT;
  event.tsc = tsc;
  event.object = event.size = 0;
  event.args[0].bits = first;
  event.args[1].bits = second;
  shmtrace_write(function_switch(switches), &event, 0, 2, 0);
}

[[gnu::always_inline]] inline void write_entry(std::uint64_t switches, OpenCall& call,
                                               abi::Location caller, std::uint64_t now) noexcept {
  call.tsc = now;
  write_record(switches, SHMTRACE_ID_FUNCTION_ENTRY, call.callee_depth - 1, now, call.location,
               caller);
}

[[gnu::always_inline]] inline void write_exit(std::uint64_t switches, const OpenCall& call,
                                              std::uint64_t now) noexcept {
  write_record(switches, SHMTRACE_ID_FUNCTION_EXIT, call.callee_depth - 1, now, call.location,
               now - call.tsc);
}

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
  if (call.is_written) {
    const abi::Location return_location = thread.locator.locate(call_site);
    write_entry(switches, call, return_location, shmtrace_now());
  }
  set_busy(0);
}

[[gnu::noinline]] void leave_slowly(std::uintptr_t function, std::uintptr_t site, std::uintptr_t sp,
                                    std::uintptr_t pc) noexcept {
  Thread& thread = this_thread;
  if (!begin_slowly(thread, sp)) return;
  if (thread.calls.find_exit({function, site, sp, pc})) {
    const OpenCall& call = thread.calls.top();
    thread.calls.pop();
    if (call.is_written) write_exit(thread.switches, call, shmtrace_now());
  } else if (thread.calls.is_overflowing()) {
    count_drop(thread.switches);
  }
  set_busy(0);
}

// Reading the counter waits for earlier instructions, so these two do it first.

[[gnu::noinline]] void enter(std::uintptr_t function, std::uintptr_t site, std::uintptr_t sp,
                             std::uintptr_t pc, std::uint64_t switches) noexcept {
  Thread& thread = this_thread;
  if (thread.busy_sp == 0 && switches == thread.plain_switches) [[likely]] {
    set_busy(sp);
    const std::uint64_t now = shmtrace_read_counter();
    const Hooked entry{function, site, sp, pc};
    if (thread.calls.is_plain_entry(entry) &&
        thread.locator.is_recent(function, thread.calls.call_site(entry))) [[likely]] {
      const abi::Location caller = thread.locator.locate_recent(thread.calls.call_site(entry));
      const std::uint32_t depth = thread.calls.top().callee_depth;
      OpenCall& call = thread.calls.push(entry);
      call.location = thread.locator.locate_recent(function);
      call.callee_depth = depth + 1;
      call.is_written = true;
      write_entry(switches, call, caller, now);
      return set_busy(0);
    }
    set_busy(0);
  }
  enter_slowly(function, site, sp, pc);
}

[[gnu::noinline]] void leave(std::uintptr_t function, std::uintptr_t site, std::uintptr_t sp,
                             std::uintptr_t pc, std::uint64_t switches) noexcept {
  Thread& thread = this_thread;
  if (thread.busy_sp == 0 && switches == thread.plain_switches) [[likely]] {
    set_busy(sp);
    const std::uint64_t now = shmtrace_read_counter();
    if (thread.calls.is_plain_exit({function, site, sp, pc})) [[likely]] {
      const OpenCall& call = thread.calls.top();
      thread.calls.pop();
      write_exit(switches, call, now);
      return set_busy(0);
    }
    set_busy(0);
  }
  leave_slowly(function, site, sp, pc);
}

std::uintptr_t address(const void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace

extern "C" SHMTRACE_EXPORT SHMTRACE_UNTRACED void __cyg_profile_func_enter(void* function,
                                                                           void* site) noexcept {
  if (const std::uint64_t switches = read_switches(); switches != 0) [[unlikely]] {
    enter(address(function), address(site), address(__builtin_dwarf_cfa()),
          address(__builtin_return_address(0)), switches);
  }
}

extern "C" SHMTRACE_EXPORT SHMTRACE_UNTRACED void __cyg_profile_func_exit(void* function,
                                                                          void* site) noexcept {
  if (const std::uint64_t switches = read_switches(); switches != 0) [[unlikely]] {
    leave(address(function), address(site), address(__builtin_dwarf_cfa()),
          address(__builtin_return_address(0)), switches);
  }
}

}  // namespace shmtrace::functions
