// Writes to what may be a pipe, whose reader can be slow or stuck.
#pragma once

#include <string_view>

namespace shmtrace {

/// Writes all of `bytes` at the descriptor's own position. Returns 0 or an errno, which is
/// ETIMEDOUT if the reader took nothing within the limit below.
[[nodiscard]] int write_stream(int fd, std::string_view bytes) noexcept;

/// From now on a write waits no longer than this for room. Async-signal-safe, and meant for a
/// handler without SA_RESTART, which also wakes a write that is waiting already.
void limit_wait_for_readers(int milliseconds) noexcept;

}  // namespace shmtrace
