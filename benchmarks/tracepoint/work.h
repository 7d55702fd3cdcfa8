/* Pieces of storage work with one event between each two. In a loop of nothing but tracepoints,
 * their instructions run while the next clock read waits. Here they compete with the work, and each
 * clock read keeps one piece from overlapping the next. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WORK_POOL_WORDS = 32 << 20, WORK_PAGE_WORDS = 512, WORK_SECTOR_WORDS = 64 };

struct work {
  const uint64_t* pool; /* Larger than the caches. */
  uint64_t* page;
  uint64_t random;
  uint64_t result;
  uint32_t owner;
};

/* Every tracer's loop calls the same code. */
typedef void work_piece(struct work* work);
typedef void work_loop(work_piece* piece, struct work* work, uint64_t count);

/* The event is the one of loops.h. With `stamped`, it has the caller's timestamp. */
work_loop work_untraced, work_with_clock, work_with_shmtrace, work_stamped, work_with_dpdk;

#ifdef __cplusplus
}
#endif
