#include "dpdk_events.h"
#include "work.h"

void work_with_dpdk(work_piece* piece, struct work* work, uint64_t count) {
  for (uint64_t i = count; i != 0; --i) {
    piece(work);
    bench_io((uint16_t)work->owner, (uint32_t)count, i, work->random, count);
  }
}
