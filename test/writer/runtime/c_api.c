#include "c_definitions.h"

void write_types_from_c(void) {
  const shmtrace_owner owner = shmtrace_owner_create(&c_queue, "queue 3");
  SHMTRACE(c_types, {.owner = owner, .size = 512}, -8, 65535, INT64_MIN, 1, 0.25,
           (const void*)0x1000, NULL, C_WRITE);
  shmtrace_owner_release(owner);
}

void write_tag_zero_from_c(void) {
  const uint16_t tag = 0;
  SHMTRACE(c_begin, {.object = tag});
  SHMTRACE(c_split, {.object = 7}, tag);
  SHMTRACE(c_end, {0});
  SHMTRACE(c_end, {.object = tag});
}

int count_evaluations_in_c(void) {
  int evaluations = 0;
  SHMTRACE(c_split, {.size = (uint64_t)++evaluations}, 1);
  return evaluations;
}
