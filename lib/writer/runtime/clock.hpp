// Which clock stamps this process's events, and how fast it runs.
#pragma once

#include <shmtrace/abi/segment.hpp>

namespace shmtrace::runtime {

/// Chosen once, so that a time from shmtrace_now() stays valid across restarts of the tracer.
[[nodiscard]] abi::Clock chosen_clock() noexcept;

/// Whether that is not the TSC because the kernel has found the TSC unstable.
[[nodiscard]] bool is_counter_rejected() noexcept;

/// Ticks per second. The first call may take 10 ms.
[[nodiscard]] std::uint64_t clock_rate() noexcept;

}  // namespace shmtrace::runtime
