#include <shmtrace/shmtrace.h>

#include "work.h"

SHMTRACE_GROUP(on, "on", 1);
SHMTRACE_OBJECT_TYPE(io, "io", 'i');
SHMTRACE_DEFINE(io_event, on, "IO", SHMTRACE_BEGINS(io), SHMTRACE_U64(offset), SHMTRACE_U64(queue));

void work_untraced(work_piece* piece, struct work* work, uint64_t count) {
  for (uint64_t i = count; i != 0; --i) piece(work);
}

void work_with_clock(work_piece* piece, struct work* work, uint64_t count) {
  __attribute__((unused)) static volatile uint64_t stored;
  for (uint64_t i = count; i != 0; --i) {
    piece(work);
    stored = shmtrace_read_counter();
  }
}

void work_with_shmtrace(work_piece* piece, struct work* work, uint64_t count) {
  for (uint64_t i = count; i != 0; --i) {
    piece(work);
    SHMTRACE(io_event, {.owner = work->owner, .size = count, .object = i}, work->random, count);
  }
}

void work_stamped(work_piece* piece, struct work* work, uint64_t count) {
  const uint64_t now = shmtrace_now();
  for (uint64_t i = count; i != 0; --i) {
    piece(work);
    SHMTRACE(io_event, {.owner = work->owner, .size = count, .object = i, .tsc = now}, work->random,
             count);
  }
}
