// A segment's file: its space, its name and its liveness lock. All of it is async-signal-safe.
// Functions that return `int` give 0 or an errno.
#pragma once

#include "base/file.hpp"
#include "writer/runtime/process.hpp"

namespace shmtrace::runtime {

struct Space {
  std::uint64_t total;
  std::uint64_t free;
};
/// Unlimited if the file system states no size.
[[nodiscard]] Space space_in(const Path& directory) noexcept;

/// Creates, reserves and maps the file under a hidden name, and takes the liveness lock.
[[nodiscard]] int create_file(Session& session) noexcept;

/// Gives the file its public name. A dead segment there is renamed; anything else there is left
/// alone, and this file takes a name with a suffix.
[[nodiscard]] int publish_file(Session& session) noexcept;

/// Undoes create_file().
void discard_file(Session& session) noexcept;

/// Closes the session's descriptor, unless the application has closed it already.
void close_file(Session& session) noexcept;

/// A descriptor of the session's file, even if the application has closed ours. Hold the
/// SegmentLock, or a tracer that stops could close ours meanwhile.
[[nodiscard]] Descriptor open_for_growth(const Session& session) noexcept;

/// Allocates that part of the file, maps it, and faults it in. Null, with errno set, on failure.
[[nodiscard]] void* reserve_and_map(const Session& session, int fd, std::uint64_t offset,
                                    std::uint64_t bytes) noexcept;

}  // namespace shmtrace::runtime
