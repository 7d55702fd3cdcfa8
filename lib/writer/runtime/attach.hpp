// How a thread gets a ring, and gives it back. Async-signal-safe; the caller has set the thread's
// key to busy.
#pragma once

#include "base/units.hpp"
#include "writer/runtime/writer.hpp"

namespace shmtrace::runtime {

/// How long to wait before asking a full file system again.
inline constexpr std::uint64_t kRetryNs = kNsPerSecond;

/// This thread. Without an lcore it is labelled abi::kMaxLcores + `unlabelled_number`.
[[nodiscard]] abi::ThreadIdentity identify(std::uint32_t unlabelled_number) noexcept;

/// Gives the thread a ring of the current session. On failure this_thread().writer is null, and
/// .ringless says why if there is a session.
void attach_thread() noexcept;

/// Counts events that a thread without a ring could not write.
void count_ringless_drops(std::uint64_t events) noexcept;

/// Runs at the thread's exit, and needs no busy key.
void detach_thread() noexcept;

}  // namespace shmtrace::runtime
