// The steps that begin a segment's life. Async-signal-safe; the caller holds the SegmentLock.
#pragma once

#include "writer/runtime/process.hpp"

namespace shmtrace::runtime {

/// Creates a hidden segment with the process's descriptions and owners. Null, with errno set, on
/// failure.
[[nodiscard]] Session* prepare_session() noexcept;

/// Names the segment and makes it current, or discards it. Returns 0 or an errno.
[[nodiscard]] int launch_session(Session& session) noexcept;

void discard_session(Session& session) noexcept;

/// The current session, which a forked child creates here; or null.
[[nodiscard]] Session* current_session() noexcept;

}  // namespace shmtrace::runtime
