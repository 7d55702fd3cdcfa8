// What the hooks keep for each thread. Only that thread touches it, and its signal handlers.
#pragma once

#include "writer/hooks/call_filter.hpp"
#include "writer/hooks/call_stack.hpp"
#include "writer/hooks/modules.hpp"
#include "writer/hooks/stack_tracer.hpp"

namespace shmtrace::functions {

/// The switches of the function tracer, in the low half, and of the stack tracer, read as one.
using SwitchPair [[gnu::may_alias]] = std::uint64_t;
static_assert(SHMTRACE_ID_FUNCTION_EXIT == 2 && abi::kStackTracerId == 3);

[[nodiscard]] constexpr abi::Switch function_switch(std::uint64_t switches) noexcept {
  return static_cast<abi::Switch>(switches);
}
[[nodiscard]] constexpr bool traces_stacks(std::uint64_t switches) noexcept {
  return switches >> 32 != 0;
}

inline constexpr std::uint64_t kBothOff = 0;
/// Where the switches are. They are off until this library's constructor has run.
[[gnu::visibility("hidden")]] inline constinit const SwitchPair* switch_pair = &kBothOff;

[[nodiscard]] inline std::uint64_t read_switches() noexcept {
  return __atomic_load_n(__atomic_load_n(&switch_pair, __ATOMIC_ACQUIRE), __ATOMIC_RELAXED);
}

/// The parts that are too large for static thread-local storage.
struct ThreadTables {
  Locator::Cache modules;
  StackTracer stack_tracer;
  CallFilter filter;
};

struct Thread {
  /// `switches` if they ask for nothing but records of every call, which the hooks write inline.
  std::uint64_t plain_switches = 0;
  /// The stack pointer of the hook that is running, or 0. Hooks that interrupt it stay away.
  std::uintptr_t busy_sp = 0;
  CallStack calls = {};
  Locator locator = {};

  std::uint64_t switches = 0;  ///< The last that the thread has followed.
  std::uint64_t segment = 0;   ///< The checksum of that segment's identity.
  std::uint32_t epoch = 0;
  bool is_exiting = false;
  ThreadTables* tables = nullptr;
};

[[gnu::visibility("hidden"),
  gnu::tls_model("initial-exec")]] extern constinit thread_local Thread this_thread;

/// Brings this thread up to date with the switches. False if there is nothing to do for a call.
[[nodiscard]] bool follow_switches(std::uintptr_t sp) noexcept;

}  // namespace shmtrace::functions
