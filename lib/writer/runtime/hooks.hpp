// The runtime's part in function and stack tracing.
#pragma once

#include "writer/runtime/process.hpp"

namespace shmtrace::runtime {

/// Applies SHMTRACE_FUNCTIONS and SHMTRACE_STACK, if the hooks are loaded. Throws Error.
void start_tracers_from_environment(abi::Head& head);

// These are async-signal-safe.

/// Gives a new segment the process's modules. The caller holds the SegmentLock.
void copy_modules(abi::Head& head) noexcept;
/// Keeps a thread's stack area, if it has one, under the same label as its ring.
void relabel_stack_area(Session& session, const abi::ThreadIdentity& thread) noexcept;

}  // namespace shmtrace::runtime
