// What libshmtrace exports to libshmtrace-functions. All but the first are async-signal-safe.
#pragma once

#include <shmtrace/abi/segment.hpp>

extern "C" {

/// Says that the hooks are present. Returns the switches, which stay readable for ever, or null.
SHMTRACE_EXPORT const shmtrace::abi::Switches* shmtrace_hooks_load() noexcept;
/// The current segment, or null. A fork unmaps it in the child, so it is not to be kept.
SHMTRACE_EXPORT shmtrace::abi::Head* shmtrace_hooks_head() noexcept;
/// Gives this thread a ring now, so that the cost does not fall within its first call.
SHMTRACE_EXPORT void shmtrace_hooks_attach() noexcept;
/// The module's number in this process's segments, the same each time; 0 if the table is full.
SHMTRACE_EXPORT std::uint32_t shmtrace_hooks_add_module(
    const shmtrace::abi::Module* module) noexcept;
/// An empty area in the current segment for this thread, or null.
SHMTRACE_EXPORT shmtrace::abi::StackArea* shmtrace_hooks_take_stack_area() noexcept;
/// At the thread's exit. `depth` is that of its deepest stack, in bytes.
SHMTRACE_EXPORT void shmtrace_hooks_release_stack_area(std::uint64_t depth) noexcept;
}
