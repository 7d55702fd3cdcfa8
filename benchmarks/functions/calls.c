/* Prints the nanoseconds of one instrumented call, and of two reads of the counter.
 * Usage: calls_benchmark CALLS */
#include <shmtrace/detail/counter.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define UNTRACED __attribute__((noinline, no_instrument_function))

static volatile uint64_t stored;

__attribute__((noinline)) static void traced(uint64_t value) { stored = value; }

UNTRACED static void read_twice(uint64_t value) {
  stored = shmtrace_read_counter() + value;
  stored = shmtrace_read_counter();
}

UNTRACED static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

UNTRACED static double ns_per_call(void (*function)(uint64_t), uint64_t calls) {
  function(0); /* The first call may attach the thread. */
  const double start = now_ns();
  for (uint64_t i = calls; i != 0; --i) function(i);
  return (now_ns() - start) / (double)calls;
}

int main(int argc, char** argv) {
  const uint64_t calls = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
  const double call_ns = ns_per_call(traced, calls);
  printf("%.3f %.3f\n", call_ns, ns_per_call(read_twice, calls / 4 + 1));
  return 0;
}
