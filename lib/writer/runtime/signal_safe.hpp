// What code that may run in a signal handler needs, in the runtime and in the function hooks.
#pragma once

#include <pthread.h>
#include <sys/mman.h>

#include <cerrno>
#include <csignal>
#include <cstddef>

namespace shmtrace::runtime {

/// Keeps signal handlers and cancellation away from this thread, and errno as it was.
class Uninterrupted {
 public:
  Uninterrupted() noexcept : errno_(errno) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() {
    pthread_setcancelstate(cancel_state_, nullptr);
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
    errno = errno_;
  }

 private:
  sigset_t mask_{};
  int cancel_state_ = 0;
  int errno_;
};

/// Zeroed memory without malloc, or null.
[[nodiscard]] inline void* map_private(std::size_t bytes) noexcept {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

}  // namespace shmtrace::runtime
