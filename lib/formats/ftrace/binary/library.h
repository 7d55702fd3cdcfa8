/* The parts of libtracecmd that are used here. Its own header includes one that does not compile as
 * C++, so they are declared again, and library.c checks that the two agree. */
#pragma once

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tep_handle;
struct tep_record;
struct tracecmd_input;

struct tracecmd_input* tracecmd_open_head(const char* file, int flags);
int tracecmd_init_data(struct tracecmd_input* handle);
struct tep_handle* tracecmd_get_tep(struct tracecmd_input* handle);
int tracecmd_buffer_instances(struct tracecmd_input* handle);
struct tracecmd_input* tracecmd_buffer_instance_handle(struct tracecmd_input* handle, int indx);
struct tep_record* tracecmd_read_cpu_first(struct tracecmd_input* handle, int cpu);
struct tep_record* tracecmd_read_data(struct tracecmd_input* handle, int cpu);
struct tep_record* tracecmd_read_at(struct tracecmd_input* handle, unsigned long long offset,
                                    int* cpu);
void tracecmd_free_record(struct tep_record* record);

/* The library exports these, but leaves them out of its header. */
int tracecmd_cpus(struct tracecmd_input* handle);
int tracecmd_page_size(struct tracecmd_input* handle);
const char* tracecmd_get_trace_clock(struct tracecmd_input* handle);
off_t tracecmd_get_cpu_file_size(struct tracecmd_input* handle, int cpu);
unsigned long long tracecmd_get_cursor(struct tracecmd_input* handle, int cpu);
void tracecmd_set_flag(struct tracecmd_input* handle, int flag);

#ifdef __cplusplus
}
#endif
