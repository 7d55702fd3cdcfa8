#pragma once

namespace shmtrace::runtime {

/// From now on a forked child lets go of its parent's segment. Its first event creates its own.
void install_fork_handlers() noexcept;

}  // namespace shmtrace::runtime
