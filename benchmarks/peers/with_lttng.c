#define _LGPL_SOURCE /* Inlines LTTng's read-side lock, which is its fastest form. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <shmtrace/detail/attributes.h>

#include "lttng_events.h"

static uint32_t start_tracer(void) { return lttng_ust_tracepoint_enabled(bench, io) ? 1 : 0; }

static void attach_tracer(unsigned index) { (void)index; }

SHMTRACE_INLINE void trace_io(uint32_t owner, uint64_t size, uint64_t object, uint64_t offset,
                              uint64_t queue) {
  lttng_ust_tracepoint(bench, io, owner, size, object, offset, queue);
}

SHMTRACE_INLINE void trace_text(uint64_t a, uint64_t b, uint64_t c, const char* text) {
  lttng_ust_tracepoint(bench, text, a, b, c, text);
}

#include "driver.h"
