/* Writes a little of everything that a trace can hold. Saved fixtures hold what this wrote, so it
 * may gain events but must not change these. */
#include <pthread.h>
#include <shmtrace/shmtrace.h>

SHMTRACE_GROUP(store, "store", 3);
SHMTRACE_OBJECT_TYPE(request, "request", 'r');
SHMTRACE_OBJECT_TYPE(io, "io", 'i');
SHMTRACE_OWNER_TYPE(disk, "disk", 'b');
SHMTRACE_ENUM_NAMES(operations, {1, "read"}, {2, "write"});
SHMTRACE_DEFINE(request_new, store, "REQUEST_NEW", SHMTRACE_BEGINS(request), SHMTRACE_STR(path),
                SHMTRACE_ENUM(op, operations), SHMTRACE_BOOL(sync), SHMTRACE_DOUBLE(load),
                SHMTRACE_PTR(buffer), SHMTRACE_U64(offset));
SHMTRACE_DEFINE(request_done, store, "REQUEST_DONE", SHMTRACE_ENDS(request), SHMTRACE_I32(status));
SHMTRACE_DEFINE(io_start, store, "IO_START", SHMTRACE_BEGINS(io), SHMTRACE_PARENT_ID(tag, request));
SHMTRACE_DEFINE(io_done, store, "IO_DONE", SHMTRACE_ENDS(io));
SHMTRACE_DEFINE(tick, store, "TICK", SHMTRACE_NO_OBJECT, SHMTRACE_U32(number));

SHMTRACE_OBJECT_TYPE(batch, "batch", 'g');
SHMTRACE_DEFINE(batch_new, store, "BATCH_NEW", SHMTRACE_BEGINS(batch),
                SHMTRACE_REMOTE_PARENT(call, request), SHMTRACE_WAITS_FOR(previous, batch));

/* Since version 1.1. */
__attribute__((no_instrument_function)) static void describe(shmtrace_owner owner) {
  SHMTRACE(batch_new, {.object = 1}, 9, 2);
  SHMTRACE(batch_new, {.object = 2}, 9, 1);
  SHMTRACE_SCOPE_IN(store, "flush", batch, 2);
  SHMTRACE_SCOPE(store, "sync");
  SHMTRACE_GAUGE(store, "queued", {.owner = owner}, -2);
  SHMTRACE_LOG(store, "%s has %d%% left", "log0", 7);
}

static void submit(uint64_t tag) {
  SHMTRACE(io_start, {.object = 0x1000}, tag);
  SHMTRACE(io_done, {.object = 0x1000});
}

static void serve(shmtrace_owner owner, uint64_t tag) {
  SHMTRACE(request_new, {.owner = owner, .size = 4096, .object = tag}, "/data/volume", 2, 1, 0.25,
           (const void*)0xabc000, UINT64_MAX);
  submit(tag);
  SHMTRACE(request_done, {.object = tag}, -5);
}

static void* overrun_a_ring(void* unused) {
  shmtrace_attach_thread(129);
  for (uint32_t number = 0; number < 1000; ++number) SHMTRACE(tick, {0}, number);
  return unused;
}

/* The hooks would start a tracer of their own at the first instrumented call. */
__attribute__((no_instrument_function)) int main(void) {
  const struct shmtrace_options options = {
      .name = "fixture", .enable = "all", .shm_id = 1, .ring_size = 16384, .stall_threshold_ns = 1};
  if (shmtrace_start(&options) < 0 || shmtrace_attach_thread(0) < 0) return 1;
  pthread_t thread;
  if (pthread_create(&thread, NULL, overrun_a_ring, NULL) != 0) return 1;
  pthread_join(thread, NULL);

  const shmtrace_owner owner = shmtrace_owner_create(&disk, "Nvme0n1");
  for (uint64_t tag = 0; tag < 3; ++tag) serve(owner, tag);
  shmtrace_heartbeat();
  for (const uint64_t start = shmtrace_now(); shmtrace_now() - start < 1000;) continue;
  shmtrace_heartbeat();
  shmtrace_mark("three served");
  describe(owner);
  shmtrace_filter("REQUEST_DONE", "status < 0");
  shmtrace_stop();
}
