/* The measured loops. Each runs `count` times. Unless its name says otherwise, the event has an
 * owner, a size, an object and two 8-byte arguments, none of which the compiler knows. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct loop_inputs {
  uint32_t owner;
  uint64_t size;
  uint64_t queue;
  const char* text; /* 12 bytes. */
};

typedef void loop_function(uint64_t count, const struct loop_inputs* inputs);

/* One read of the clock and one store: the least that any tracer can cost. */
loop_function floor_loop;

loop_function enabled_cpp, timestamp_cpp, disabled_cpp, string_cpp, heartbeat_cpp;
loop_function enabled_c, timestamp_c, disabled_c, string_c;
/* A gauge with an owner, a log of two integers, and an empty scope: on, and then off. */
loop_function gauge_cpp, log_cpp, scope_cpp, gauge_off_cpp, log_off_cpp, scope_off_cpp;
loop_function gauge_c, log_c, scope_c, gauge_off_c, log_off_c, scope_off_c;
/* A log of an integer and the text; enabled_c's event through shmtrace_emit(). */
loop_function log_string_c, emit_c;
/* As enabled_cpp, on tracepoints that the benchmark gives filters. */
loop_function rejected_cpp, accepted_cpp, other_owner_cpp;

#ifdef __cplusplus
}
#endif
