#pragma once

#include <rte_trace_point.h>

/* clang-format off */
RTE_TRACE_POINT(bench_io,
    RTE_TRACE_POINT_ARGS(uint16_t owner, uint32_t size, uint64_t object, uint64_t offset,
                         uint64_t queue),
    rte_trace_point_emit_u16(owner);
    rte_trace_point_emit_u32(size);
    rte_trace_point_emit_u64(object);
    rte_trace_point_emit_u64(offset);
    rte_trace_point_emit_u64(queue);)

RTE_TRACE_POINT(bench_text,
    RTE_TRACE_POINT_ARGS(uint64_t a, uint64_t b, uint64_t c, const char* text),
    rte_trace_point_emit_u64(a);
    rte_trace_point_emit_u64(b);
    rte_trace_point_emit_u64(c);
    rte_trace_point_emit_string(text);)
/* clang-format on */
