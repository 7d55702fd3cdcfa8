#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* 0 unless DPDK's tracepoint is then on. */
int start_dpdk(void);

#ifdef __cplusplus
}
#endif
