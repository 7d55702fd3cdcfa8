/* The processor's cycle counter. Not public API: call shmtrace_now(). */
#pragma once

#include <shmtrace/detail/attributes.h>
#include <stdint.h>

/* Unfenced on purpose: ordering the read would double a tracepoint's cost. */
SHMTRACE_INLINE uint64_t shmtrace_read_counter(void) SHMTRACE_NOEXCEPT {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t ticks;
  __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return 0; /* Never used: the runtime picks CLOCK_MONOTONIC here. */
#endif
}
