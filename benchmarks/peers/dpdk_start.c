#include "dpdk_start.h"

#include <rte_eal.h>

#include "dpdk_events.h"

int start_dpdk(void) {
  char* words[] = {"bench",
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
