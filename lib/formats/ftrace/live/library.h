/* The parts of libtracefs that are used here. Its own header does not compile as C++ in version
 * 1.6, so they are declared again, and library.c checks that the two agree. */
#pragma once

#ifdef __cplusplus
extern "C" {
#else
#include <stdbool.h>
#endif

struct tracefs_instance;

struct tracefs_instance* tracefs_instance_alloc(const char* tracing_dir, const char* name);
void tracefs_instance_free(struct tracefs_instance* instance);
bool tracefs_file_exists(struct tracefs_instance* instance, const char* name);
char* tracefs_instance_file_read(struct tracefs_instance* instance, const char* file, int* psize);
int tracefs_instance_file_write(struct tracefs_instance* instance, const char* file,
                                const char* str);
int tracefs_instance_file_append(struct tracefs_instance* instance, const char* file,
                                 const char* str);
int tracefs_instance_file_clear(struct tracefs_instance* instance, const char* file);
char** tracefs_event_systems(const char* tracing_dir);
char** tracefs_system_events(const char* tracing_dir, const char* system);
void tracefs_list_free(char** list);

#ifdef __cplusplus
}
#endif
