#include <rte_eal.h>

#include "dpdk_events.h"
#include "work.h"

int start_dpdk(void) {
  char* words[] = {"work",
                   "--no-huge",
                   "--no-pci",
                   "--no-shconf",
                   "--no-telemetry",
                   "--log-level=error",
                   "-m128",
                   "--trace=bench",
                   "--trace-bufsz=16M",
                   "--trace-dir=.",
                   "--trace-mode=overwrite"};
  return rte_eal_init(sizeof words / sizeof *words, words) >= 0 &&
         rte_trace_point_is_enabled(&__bench_io);
}

void work_with_dpdk(work_piece* piece, struct work* work, uint64_t count) {
  for (uint64_t i = count; i != 0; --i) {
    piece(work);
    bench_io((uint16_t)work->owner, (uint32_t)count, i, work->random, count);
  }
}
