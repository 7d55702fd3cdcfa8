#include "writer/hooks/thread.hpp"

#include <shmtrace/detail/write.h>
#include <unistd.h>
#include <unwind.h>

#include <cstdio>
#include <utility>

#include "writer/runtime/hook_calls.hpp"

namespace shmtrace::functions {

// GCC takes the model from the definition.
[[gnu::tls_model("initial-exec")]] constinit thread_local Thread this_thread;

namespace {

/// Stands in for the switches until the first instrumented call, and sends that out of line.
constexpr std::uint64_t kBeforeFirstCall = UINT64_MAX;
constinit const SwitchPair* runtime_switches = nullptr;
constinit pthread_key_t exit_key{};

void release_thread(void* /*unused*/) noexcept {
  const runtime::Uninterrupted uninterrupted;
  Thread& thread = this_thread;
  thread.calls.release();
  thread.tables->stack_tracer.release();
  munmap(thread.tables, sizeof(ThreadTables));
  thread = {.is_exiting = true};
}

[[gnu::constructor]] void load_hooks() noexcept {
  const abi::Switches* switches = shmtrace_hooks_load();
  if (switches == nullptr || pthread_key_create(&exit_key, release_thread) != 0) return;
  // The unwinder sets itself up at its first use, which must not be in a signal handler.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
  runtime_switches = reinterpret_cast<const SwitchPair*>(&(*switches)[SHMTRACE_ID_FUNCTION_EXIT]);
  add_instrumented_modules();
  __atomic_store_n(&switch_pair, &kBeforeFirstCall, __ATOMIC_RELEASE);
}

/// A program that knows nothing of shmtrace gets a tracer here, and one that only inherits
/// LD_PRELOAD never comes here.
void handle_first_call() noexcept {
  if (__atomic_exchange_n(&switch_pair, runtime_switches, __ATOMIC_ACQ_REL) == runtime_switches) {
    return;
  }
  const runtime::Uninterrupted uninterrupted;
  add_instrumented_modules();
  if (application_starts_tracer()) return;
  if (const int error = shmtrace_start(nullptr); error != 0 && error != -EALREADY) {
    // No caller could report it.
    dprintf(STDERR_FILENO, "shmtrace: running without a trace: %s\n", shmtrace_error());
  }
}

bool start_thread(Thread& thread, std::uintptr_t sp) noexcept {
  const runtime::Uninterrupted uninterrupted;
  auto* tables = static_cast<ThreadTables*>(runtime::map_private(sizeof(ThreadTables)));
  if (tables == nullptr) return false;
  const ThreadStack stack = find_thread_stack(sp);
  if (!thread.calls.start(stack.extent)) {
    munmap(tables, sizeof(ThreadTables));
    return false;
  }
  // Destructors that run after ours must not replace the thread's deepest stack.
  if (!thread.is_exiting) tables->stack_tracer.start(stack);
  thread.locator.use(tables->modules);
  thread.tables = tables;
  pthread_setspecific(exit_key, tables);
  return true;
}

}  // namespace

bool follow_switches(std::uintptr_t sp) noexcept {
  if (read_switches() == kBeforeFirstCall) handle_first_call();
  Thread& thread = this_thread;
  thread.switches = thread.plain_switches = 0;
  // First, since a forked child gets a segment here, and with it new switches.
  abi::Head* head = read_switches() != 0 ? shmtrace_hooks_head() : nullptr;
  if (head == nullptr || (thread.tables == nullptr && !start_thread(thread, sp))) return false;

  abi::FunctionSettings& settings = head->control.settings.functions;
  const std::uint64_t segment = head->header.identity.checksum;
  const bool is_new_segment = std::exchange(thread.segment, segment) != segment;
  const std::uint64_t switches = read_switches();
  // Pairs with publish(): the settings are at least as new as the switches.
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  const std::uint32_t epoch = abi::shared(settings.epoch).load();
  if (std::exchange(thread.epoch, epoch) != epoch || is_new_segment) {
    thread.calls.forget();
    thread.tables->filter.load(settings.filter);
  }
  thread.calls.drop_anchor();
  thread.tables->stack_tracer.follow(abi::shared(settings.stack_epoch).load(), is_new_segment);
  if (function_switch(switches) != 0) shmtrace_hooks_attach();

  // If the tracer has been stopped meanwhile, the filter may be half of a new one. The epoch
  // rises before it starts again.
  thread.switches = function_switch(read_switches()) != 0 ? switches : switches >> 32 << 32;
  if (!traces_stacks(switches) && thread.tables->filter.is_empty() &&
      shmtrace_clock_is_monotonic == 0) {
    thread.plain_switches = thread.switches;
  }
  return thread.switches != 0;
}

}  // namespace shmtrace::functions
