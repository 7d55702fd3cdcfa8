#include <shmtrace/detail/attributes.h>

#include "dpdk_events.h"
#include "dpdk_start.h"

static uint32_t start_tracer(void) { return start_dpdk() ? 1 : 0; }

static void attach_tracer(unsigned index) { (void)index; }

SHMTRACE_INLINE void trace_io(uint32_t owner, uint64_t size, uint64_t object, uint64_t offset,
                              uint64_t queue) {
  bench_io((uint16_t)owner, (uint32_t)size, object, offset, queue);
}

SHMTRACE_INLINE void trace_text(uint64_t a, uint64_t b, uint64_t c, const char* text) {
  bench_text(a, b, c, text);
}

#include "driver.h"
