/* Each macro of the C header, with values of the types that callers really have. C and C++. */
#include <shmtrace/shmtrace.h>

enum op { OP_READ, OP_WRITE };
struct flags {
  unsigned level : 3;
};

SHMTRACE_GROUP(demo, "demo", 1);
SHMTRACE_OBJECT_TYPE(request, "request", 'r');
SHMTRACE_OBJECT_TYPE(batch, "batch", 'b');
SHMTRACE_ENUM_NAMES(ops, {OP_READ, "read"}, {OP_WRITE, "write"});
SHMTRACE_DEFINE(request_new, demo, "REQUEST_NEW", SHMTRACE_BEGINS(request), SHMTRACE_ENUM(op, ops),
                SHMTRACE_STR(key), SHMTRACE_PARENT(context, batch), SHMTRACE_PARENT_ID(tag, batch),
                SHMTRACE_BOOL(sync), SHMTRACE_DOUBLE(load), SHMTRACE_REMOTE_PARENT(call, batch),
                SHMTRACE_WAITS_FOR(group, batch));
SHMTRACE_DEFINE(request_done, demo, "REQUEST_DONE", SHMTRACE_ENDS(request), SHMTRACE_I32(status));
SHMTRACE_DEFINE(tick, demo, "TICK", SHMTRACE_NO_OBJECT);

static void describe(int number, size_t bytes) {
  const char unterminated[4] = {'a', 'b', 'c', 'd'};
  const struct flags flags = {3};
  SHMTRACE_SCOPE_IN(demo, "inside", request, number);
  SHMTRACE_SCOPE(demo, __func__);
  SHMTRACE_GAUGE(demo, "depth", {.owner = 0, .size = number}, -number);
  SHMTRACE_GAUGE(demo, "depth", {0}, bytes);
  SHMTRACE_GAUGE(demo, "load", {0}, 0.25);
  SHMTRACE_LOG(demo, "no arguments");
  SHMTRACE_LOG(demo, "%d %zu %s %.*s %d %.1f", -number, bytes, "text", 2, unterminated, flags.level,
               1.5);
}

int main(int argc, char** argv) {
  const size_t bytes = 4096;
  const enum op op = OP_WRITE;
  if (shmtrace_start(SHMTRACE_NULL) < 0) return 1;
  SHMTRACE(request_new, {.size = argc, .object = argc}, op, "user:17", argv, argc, argc > 0, 0.5,
           shmtrace_key(0, 7), bytes);
  describe(argc, bytes);
  SHMTRACE(request_done, {.size = bytes, .object = argc}, -5);
  if (SHMTRACE_ENABLED(tick)) SHMTRACE(tick);
  shmtrace_stop();
  return 0;
}
