/* The only instrumented function of the benchmark, and the loops that it times. */
#include "calls.h"

#include <shmtrace/detail/counter.h>

#define UNTRACED __attribute__((noinline, no_instrument_function))

static volatile uint64_t stored;

__attribute__((noinline)) static void traced(uint64_t value) { stored = value; }

UNTRACED static void read_twice(uint64_t value) {
  stored = shmtrace_read_counter() + value;
  stored = shmtrace_read_counter();
}

UNTRACED void make_traced_calls(uint64_t count) {
  for (uint64_t i = count; i != 0; --i) traced(i);
}

UNTRACED void make_counter_reads(uint64_t count) {
  for (uint64_t i = count; i != 0; --i) read_twice(i);
}
