#include <shmtrace/shmtrace.h>

SHMTRACE_GROUP(bench, "bench", 1);
SHMTRACE_OBJECT_TYPE(io, "io", 'i');
SHMTRACE_OWNER_TYPE(disk, "disk", 'b');
SHMTRACE_DEFINE(io_event, bench, "IO", SHMTRACE_BEGINS(io), SHMTRACE_U64(offset),
                SHMTRACE_U64(queue));
SHMTRACE_DEFINE(text_event, bench, "TEXT", SHMTRACE_NO_OBJECT, SHMTRACE_U64(a), SHMTRACE_U64(b),
                SHMTRACE_U64(c), SHMTRACE_STR(text));

static uint32_t start_tracer(void) {
  const struct shmtrace_options options = {.name = "peer", .enable = "all", .ring_size = 16 << 20};
  return shmtrace_start(&options) < 0 ? 0 : shmtrace_owner_create(&disk, "Nvme0n1");
}

static void attach_tracer(unsigned index) { shmtrace_attach_thread(index); }

SHMTRACE_INLINE void trace_io(uint32_t owner, uint64_t size, uint64_t object, uint64_t offset,
                              uint64_t queue) {
  SHMTRACE(io_event, {.owner = owner, .size = size, .object = object}, offset, queue);
}

SHMTRACE_INLINE void trace_text(uint64_t a, uint64_t b, uint64_t c, const char* text) {
  SHMTRACE(text_event, {0}, a, b, c, text);
}

#include "driver.h"
