/* DPDK registers tracepoints by reading their header again after this one. */
#include <rte_trace_point_register.h>

#include "dpdk_events.h"

RTE_TRACE_POINT_REGISTER(bench_io, bench.io)
RTE_TRACE_POINT_REGISTER(bench_text, bench.text)
