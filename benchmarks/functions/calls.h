/* Loops of one call each: to an instrumented function, or to one that reads the counter twice. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void make_traced_calls(uint64_t count);
void make_counter_reads(uint64_t count);

#ifdef __cplusplus
}
#endif
