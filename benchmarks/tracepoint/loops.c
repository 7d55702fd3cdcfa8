#include "loops.h"

#include <shmtrace/shmtrace.h>
#include <stdlib.h>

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

#define SITE_LOOPS(suffix, group)                                                                 \
  void gauge##suffix(uint64_t count, const struct loop_inputs* inputs) {                          \
    const struct loop_inputs in = *inputs;                                                        \
    for (uint64_t i = count; i != 0; --i) SHMTRACE_GAUGE(group, "depth", {.owner = in.owner}, i); \
  }                                                                                               \
  void log##suffix(uint64_t count, const struct loop_inputs* inputs) {                            \
    const struct loop_inputs in = *inputs;                                                        \
    for (uint64_t i = count; i != 0; --i) SHMTRACE_LOG(group, "%lu in queue %lu", i, in.queue);   \
  }                                                                                               \
  void scope##suffix(uint64_t count, const struct loop_inputs* inputs) {                          \
    (void)inputs;                                                                                 \
    for (uint64_t i = count; i != 0; --i) {                                                       \
      SHMTRACE_SCOPE(group, "block");                                                             \
    }                                                                                             \
  }
SITE_LOOPS(_c, on)
SITE_LOOPS(_off_c, off)

void log_string_c(uint64_t count, const struct loop_inputs* inputs) {
  const struct loop_inputs in = *inputs;
  for (uint64_t i = count; i != 0; --i) SHMTRACE_LOG(on, "%lu is %s", i, in.text);
}

void emit_c(uint64_t count, const struct loop_inputs* inputs) {
  const struct loop_inputs in = *inputs;
  const int defined = shmtrace_define("on", 1, "DEFINED", "begins io:i, u64 offset, u64 queue");
  for (uint64_t i = count; i != 0; --i) {
    const struct shmtrace_value args[] = {{i, NULL}, {in.queue, NULL}};
    if (shmtrace_emit(defined, in.owner, in.size, i, 0, args, 2) != 0) abort();
  }
}
