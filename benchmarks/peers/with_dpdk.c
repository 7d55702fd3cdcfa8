#include <rte_eal.h>
#include <shmtrace/detail/attributes.h>

#include "dpdk_events.h"

static uint32_t start_tracer(void) {
  char* words[] = {"peer",
                   "--no-huge",
                   "--no-pci",
                   "--no-shconf",
                   "--no-telemetry",
                   "--log-level=error",
                   "-m128",
                   "--trace=bench",
                   "--trace-bufsz=16M",
                   "--trace-dir=.",
                   "--trace-mode=overwrite"};
  if (rte_eal_init(sizeof words / sizeof *words, words) < 0) return 0;
  return rte_trace_point_is_enabled(&__bench_io) ? 1 : 0;
}

static void attach_tracer(unsigned index) { (void)index; }

SHMTRACE_INLINE void trace_io(uint32_t owner, uint64_t size, uint64_t object, uint64_t offset,
                              uint64_t queue) {
  bench_io((uint16_t)owner, (uint32_t)size, object, offset, queue);
}

SHMTRACE_INLINE void trace_text(uint64_t a, uint64_t b, uint64_t c, const char* text) {
  bench_text(a, b, c, text);
}

#include "driver.h"
