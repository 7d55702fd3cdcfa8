/* LTTng reads a provider's header several times, so it has a guard of LTTng's kind. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_events.h"

#if !defined(LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_EVENTS_H

#include <lttng/tracepoint.h>
#include <stdint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(bench, io,
    LTTNG_UST_TP_ARGS(uint32_t, owner, uint64_t, size, uint64_t, object, uint64_t, offset,
                      uint64_t, queue),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint16_t, owner, (uint16_t)owner)
        lttng_ust_field_integer(uint32_t, size, (uint32_t)size)
        lttng_ust_field_integer(uint64_t, object, object)
        lttng_ust_field_integer(uint64_t, offset, offset)
        lttng_ust_field_integer(uint64_t, queue, queue)))

LTTNG_UST_TRACEPOINT_EVENT(bench, text,
    LTTNG_UST_TP_ARGS(uint64_t, a, uint64_t, b, uint64_t, c, const char*, text),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint64_t, a, a)
        lttng_ust_field_integer(uint64_t, b, b)
        lttng_ust_field_integer(uint64_t, c, c)
        lttng_ust_field_string(text, text)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
