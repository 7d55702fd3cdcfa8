#include "loops.h"

#include <shmtrace/shmtrace.h>

SHMTRACE_GROUP(on, "on", 1);
SHMTRACE_GROUP(off, "off", 2);
SHMTRACE_OBJECT_TYPE(io, "io", 'i');
SHMTRACE_DEFINE(enabled, on, "ENABLED", SHMTRACE_BEGINS(io), SHMTRACE_U64(offset),
                SHMTRACE_U64(queue));
SHMTRACE_DEFINE(disabled, off, "DISABLED", SHMTRACE_BEGINS(io), SHMTRACE_U64(offset),
                SHMTRACE_U64(queue));
SHMTRACE_DEFINE(with_string, on, "STRING", SHMTRACE_NO_OBJECT, SHMTRACE_U64(a), SHMTRACE_U64(b),
                SHMTRACE_U64(c), SHMTRACE_STR(text));

void enabled_c(uint64_t count, const struct loop_inputs* inputs) {
  const struct loop_inputs in = *inputs;
  for (uint64_t i = count; i != 0; --i) {
    SHMTRACE(enabled, {.owner = in.owner, .size = in.size, .object = i}, i, in.queue);
  }
}

void timestamp_c(uint64_t count, const struct loop_inputs* inputs) {
  const struct loop_inputs in = *inputs;
  const uint64_t now = shmtrace_now();
  for (uint64_t i = count; i != 0; --i) {
    SHMTRACE(enabled, {.owner = in.owner, .size = in.size, .object = i, .tsc = now}, i, in.queue);
  }
}

void disabled_c(uint64_t count, const struct loop_inputs* inputs) {
  const struct loop_inputs in = *inputs;
  for (uint64_t i = count; i != 0; --i) {
    SHMTRACE(disabled, {.owner = in.owner, .size = in.size, .object = i}, i, in.queue);
  }
}

void string_c(uint64_t count, const struct loop_inputs* inputs) {
  const struct loop_inputs in = *inputs;
  for (uint64_t i = count; i != 0; --i) SHMTRACE(with_string, {0}, i, in.size, in.queue, in.text);
}
