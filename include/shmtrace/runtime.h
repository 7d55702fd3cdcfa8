/* The runtime's C interface. Include <shmtrace/shmtrace.h> or <shmtrace/shmtrace.hpp> instead.
 *
 * Every function may be called from any thread. Those that return `int` give 0 or a negative errno,
 * and leave a message for shmtrace_error(). */
#pragma once

#include <shmtrace/abi/record.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Under SHMTRACE_DISABLE every function is an empty inline one, and nothing needs linking. */
#ifndef SHMTRACE_DISABLE
#define SHMTRACE_FUNCTION(result, signature, disabled) \
  SHMTRACE_EXPORT result signature SHMTRACE_NOEXCEPT;
#else
#define SHMTRACE_FUNCTION(result, signature, disabled) \
  SHMTRACE_INLINE result signature SHMTRACE_NOEXCEPT { disabled; }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif

/* Zero means the default in every field, so segment id 0 has a name of its own. */
#define SHMTRACE_SHM_ID_ZERO INT32_MIN
#define SHMTRACE_KEEP_NONE (-1)

struct shmtrace_options {
  const char* name;            /* Default: the program's name. */
  const char* enable;          /* An event list. Default: nothing. */
  int shm_id;                  /* Names the file NAME_trace.ID instead of NAME_trace.pidPID. */
  size_t ring_size;            /* Bytes per thread. */
  unsigned max_threads;        /* Threads with a ring at one time. Default: 256. */
  unsigned max_owners;         /* Owners alive at one time. Default: 4096. */
  unsigned mode;               /* The file's permissions. Default: 0600, or 0640 with `group`. */
  const char* group;           /* The file's group, by name or number. */
  uint64_t stall_threshold_ns; /* Default: 50 us. */
  int keep_dead; /* Dead segments of this name to keep, or SHMTRACE_KEEP_NONE. Default: all. */
};

struct shmtrace_group {
  const char* name;
  unsigned number; /* Its bit in a group mask, 0 to 63. */
};

struct shmtrace_object_type {
  const char* name;
  char prefix;
};

struct shmtrace_owner_type {
  const char* name;
  char prefix;
};

typedef uint32_t shmtrace_owner; /* 0 is no owner. */

/* An object's identity, where its id is unique only within its owner. */
SHMTRACE_INLINE uint64_t shmtrace_key(shmtrace_owner owner, uint32_t id) SHMTRACE_NOEXCEPT {
  return SHMTRACE_CAST(uint64_t, owner) << 32 | id;
}

enum shmtrace_role {
  SHMTRACE_ROLE_NONE,
  SHMTRACE_ROLE_BEGINS,
  SHMTRACE_ROLE_STEP,
  SHMTRACE_ROLE_ENDS
};

enum shmtrace_type {
  SHMTRACE_TYPE_UNSIGNED,
  SHMTRACE_TYPE_SIGNED,
  SHMTRACE_TYPE_BOOL,
  SHMTRACE_TYPE_DOUBLE,
  SHMTRACE_TYPE_POINTER,
  SHMTRACE_TYPE_STRING,
  /* These hold an object, as a parent does, of one of the types in `parents`. */
  SHMTRACE_TYPE_REMOTE_PARENT,
  SHMTRACE_TYPE_WAITS_FOR
};

/* An argument: a number's bits, widened with its sign, or a string with its length in `bits`. */
struct shmtrace_value {
  uint64_t bits;
  const char* text;
};

struct shmtrace_enumerator {
  int64_t value;
  const char* name;
};

struct shmtrace_arg_description {
  const char* name;
  unsigned type; /* enum shmtrace_type */
  unsigned size; /* In bytes. */
  const struct shmtrace_enumerator* enumerators;
  size_t enumerator_count;
  const struct shmtrace_object_type* const* parents;
  size_t parent_count;
};

struct shmtrace_description {
  const struct shmtrace_group* group;
  const char* name;
  unsigned role; /* enum shmtrace_role */
  const struct shmtrace_object_type* object_type;
  const struct shmtrace_arg_description* args;
  size_t arg_count;
};

/* A zeroed tracepoint is off. A registered one must not be copied or moved. */
struct shmtrace_tracepoint {
  uint32_t never_on; /* The switch until it is registered, which spares a test for null. */
  /* From here to its switch, which stays readable for the life of the process. */
  uint64_t switch_distance;
  uint64_t id;
};

/* This thread's last failure. Valid until its next one. */
SHMTRACE_FUNCTION(const char*, shmtrace_error(void), return "tracing is compiled out")

SHMTRACE_FUNCTION(int, shmtrace_start_sized(const struct shmtrace_options* options, size_t size),
                  return -1)
/* Switches everything off and marks the segment as finished. Other threads may still be tracing. */
SHMTRACE_FUNCTION(void, shmtrace_stop(void), return )
/* Creates the segment. `options` may be null. */
SHMTRACE_INLINE int shmtrace_start(const struct shmtrace_options* options) SHMTRACE_NOEXCEPT {
  return shmtrace_start_sized(options, sizeof(struct shmtrace_options));
}

/* The segment's file, or "". Valid until this thread's next call. */
SHMTRACE_FUNCTION(const char*, shmtrace_path(void), return "")
/* Lines for the application's log: the mask, the command for a dump, the file to copy, and any
 * warnings. Valid until this thread's next call. */
SHMTRACE_FUNCTION(const char*, shmtrace_notice(void), return "")

/* Labels this thread as `lcore` (below 4096) and pays for its ring now, not at its first event. */
SHMTRACE_FUNCTION(int, shmtrace_attach_thread(unsigned lcore), return 0)

SHMTRACE_FUNCTION(shmtrace_owner,
                  shmtrace_owner_create(const struct shmtrace_owner_type* type,
                                        const char* description),
                  return 0)
SHMTRACE_FUNCTION(void, shmtrace_owner_release(shmtrace_owner owner), return )

/* The tracepoint macros call these. The description is copied. */
SHMTRACE_FUNCTION(int,
                  shmtrace_register(struct shmtrace_tracepoint* tracepoint,
                                    const struct shmtrace_description* description),
                  return 0)
SHMTRACE_FUNCTION(void, shmtrace_unregister(struct shmtrace_tracepoint* tracepoint), return )

/* Tracepoints for languages without these macros. shmtrace_define() returns a number above 0, for
 * the life of the process. `items` is a list such as "begins put:p, u32 slot, str key". */
SHMTRACE_FUNCTION(int,
                  shmtrace_define(const char* group, unsigned group_number, const char* name,
                                  const char* items),
                  return SHMTRACE_ID_FIRST_USER)
/* 1 if an event of that tracepoint is wanted, else 0. Async-signal-safe. */
SHMTRACE_FUNCTION(int, shmtrace_is_on(int tracepoint), return 0)
/* Writes an event. A `tsc` of 0 reads the clock. Async-signal-safe, and so it leaves no message:
 * -ENOENT is a tracepoint that shmtrace_define() did not return, and -EINVAL a wrong `count`. */
SHMTRACE_FUNCTION(int,
                  shmtrace_emit(int tracepoint, shmtrace_owner owner, uint64_t size,
                                uint64_t object, uint64_t tsc, const struct shmtrace_value* args,
                                size_t count),
                  return 0)
/* shmtrace_now(), as a symbol. */
SHMTRACE_FUNCTION(uint64_t, shmtrace_ticks(void), return 0)

/* The switches of the `shmtrace` commands of the same names, for an application's own RPC layer. */
SHMTRACE_FUNCTION(int, shmtrace_enable(const char* event_list), return -1)
SHMTRACE_FUNCTION(int, shmtrace_disable(const char* event_list), return -1)
/* As shmtrace_enable(), but accepts names that are not registered yet. */
SHMTRACE_FUNCTION(int, shmtrace_enable_future(const char* event_list), return -1)
SHMTRACE_FUNCTION(int, shmtrace_on(void), return -1)
SHMTRACE_FUNCTION(int, shmtrace_off(void), return -1)
SHMTRACE_FUNCTION(int, shmtrace_cpumask(const char* mask), return -1)
SHMTRACE_FUNCTION(int, shmtrace_filter(const char* event_list, const char* expression), return -1)
SHMTRACE_FUNCTION(int, shmtrace_trigger(const char* event_list, const char* trigger), return -1)
SHMTRACE_FUNCTION(int, shmtrace_mark(const char* text), return -1)
SHMTRACE_FUNCTION(int, shmtrace_clear(void), return -1)

#ifdef SHMTRACE_DISABLE
#pragma GCC diagnostic pop
#endif

#ifdef __cplusplus
}
#endif
