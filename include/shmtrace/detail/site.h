/* Sites: scopes, gauges and logs, which are declared where they are written. Not public API, but
 * compiled into applications, so shmtrace_site and the symbols here are ABI.
 *
 * A site registers when its module loads, as a tracepoint does, and never at its first event. */
#pragma once

#include <shmtrace/detail/preprocessor.h>
#include <shmtrace/detail/write.h>

#ifdef __cplusplus
extern "C" {
#endif

SHMTRACE_C99_BEGIN

enum shmtrace_form {
  SHMTRACE_FORM_TRACEPOINT,
  SHMTRACE_FORM_SCOPE,
  SHMTRACE_FORM_GAUGE,
  SHMTRACE_FORM_LOG
};

enum { SHMTRACE_TYPE_BITS = 4, SHMTRACE_FRAME_BITS = 48 };

struct shmtrace_site {
  struct shmtrace_tracepoint tracepoints[2]; /* A scope's end is the second. */
  /* shmtrace_load_sites, so that a C file without a site needs no symbol of the runtime. */
  void (*load)(struct shmtrace_site* first, struct shmtrace_site* end, int is_loading);
  const struct shmtrace_group* group;
  const char* text;                          /* The name, or a log's format. */
  const struct shmtrace_object_type* parent; /* Of a scope, or null. */
  const char* file;                          /* Of a log. */
  uint32_t line;
  /* A shmtrace_type for each value, the first lowest. A log's string may be a pointer for %p. */
  uint32_t types;
  uint16_t count;
  uint16_t form;
  uint32_t is_loaded;
};

#define SHMTRACE_SITE_VALUE(form, group, text, parent, file, line, types, count)                   \
  {                                                                                                \
    {{0, 0, 0}, {0, 0, 0}}, shmtrace_load_sites, &(group), text, parent, file, line, types, count, \
        SHMTRACE_FORM_##form, 0                                                                    \
  }

#ifdef SHMTRACE_DISABLE

SHMTRACE_INLINE void shmtrace_load_sites(struct shmtrace_site* first, struct shmtrace_site* end,
                                         int is_loading) SHMTRACE_NOEXCEPT {
  (void)first, (void)end, (void)is_loading;
}
SHMTRACE_INLINE void shmtrace_write_log_slowly(uint64_t state,
                                               struct shmtrace_event* event) SHMTRACE_NOEXCEPT {
  (void)state, (void)event;
}

#else

/* Registers or unregisters these sites, unless that has been done. */
SHMTRACE_EXPORT void shmtrace_load_sites(struct shmtrace_site* first, struct shmtrace_site* end,
                                         int is_loading) SHMTRACE_NOEXCEPT;
/* For a log with pointers to characters, since only its format says which are strings and how far
 * each may be read. Async-signal-safe. */
SHMTRACE_EXPORT SHMTRACE_NO_PLT void shmtrace_write_log_slowly(
    uint64_t state, struct shmtrace_event* event) SHMTRACE_NOEXCEPT;

#endif

SHMTRACE_INLINE void shmtrace_start_event(struct shmtrace_event* event,
                                          const struct shmtrace_tracepoint* tracepoint,
                                          uint64_t object) SHMTRACE_NOEXCEPT {
  event->header = tracepoint->id;
  event->tsc = 0;
  event->object = object;
  event->size = 0;
}

/* `event` has the log's arguments, and pointers of every kind as their bits. */
SHMTRACE_INLINE void shmtrace_write_log(uint64_t state, const struct shmtrace_site* site,
                                        struct shmtrace_event* event, uint32_t types,
                                        unsigned count) SHMTRACE_NOEXCEPT {
  int has_text = 0;
#define SHMTRACE_FIND_TEXT(i) \
  has_text |= (types >> (SHMTRACE_TYPE_BITS * (i)) & 0xf) == SHMTRACE_TYPE_STRING;
  SHMTRACE_EACH_ARG(SHMTRACE_FIND_TEXT)
#undef SHMTRACE_FIND_TEXT
  shmtrace_start_event(event, &site->tracepoints[0], 0);
  if (has_text) {
    shmtrace_write_log_slowly(state, event);
  } else {
    shmtrace_write(state, event, 0, count, 0);
  }
}

/* A scope whose block is running. */
struct shmtrace_scope {
  const struct shmtrace_site* site; /* Null if it was off at its begin. */
  uint64_t object;                  /* The address of a variable of its block. */
};

/* Tells a reader which scopes can be around another, with no state that longjmp would leave wrong:
 * the frame's address, and above it the low bits of its return address. */
#define SHMTRACE_FRAME shmtrace_frame(__builtin_dwarf_cfa(), __builtin_return_address(0))
SHMTRACE_INLINE uint64_t shmtrace_frame(void* address, void* return_address) SHMTRACE_NOEXCEPT {
  return SHMTRACE_BITS_OF(address) ^ SHMTRACE_BITS_OF(return_address) << SHMTRACE_FRAME_BITS;
}

SHMTRACE_INLINE const struct shmtrace_site* shmtrace_begin_scope(
    uint64_t state, const struct shmtrace_site* site, uint64_t object, uint64_t frame,
    unsigned has_parent, uint64_t parent) SHMTRACE_NOEXCEPT {
  struct shmtrace_event event;
  shmtrace_start_event(&event, &site->tracepoints[0], object);
  event.args[0].bits = parent;
  event.args[has_parent].bits = frame;
  shmtrace_write(state, &event, SHMTRACE_RECORD_OBJECT, 1 + has_parent, 0);
  return site;
}

SHMTRACE_INLINE void shmtrace_end_scope(const struct shmtrace_scope* scope) SHMTRACE_NOEXCEPT {
  if (SHMTRACE_UNLIKELY(scope->site != SHMTRACE_NULL)) {
    const uint64_t state = shmtrace_state(&scope->site->tracepoints[1]);
    if (SHMTRACE_LIKELY(state)) {
      struct shmtrace_event event;
      shmtrace_start_event(&event, &scope->site->tracepoints[1], scope->object);
      shmtrace_write(state, &event, SHMTRACE_RECORD_OBJECT, 0, 0);
    }
  }
}

/* The value of the variable that ends the scope. `parent` is evaluated only if the scope is on. */
#define SHMTRACE_SCOPE_VALUE(site, state, anchor, has_parent, parent)                            \
  {                                                                                              \
    SHMTRACE_UNLIKELY(state) ? shmtrace_begin_scope(state, &(site), SHMTRACE_BITS_OF(&(anchor)), \
                                                    SHMTRACE_FRAME, has_parent, parent)          \
                             : SHMTRACE_NULL,                                                    \
        SHMTRACE_BITS_OF(&(anchor))                                                              \
  }

__attribute__((format(printf, 1, 2))) SHMTRACE_UNTRACED static inline void shmtrace_check_format(
    const char* format, ...) SHMTRACE_NOEXCEPT {
  (void)format;
}

/* Has the compiler refuse a format that is no literal, or does not match its arguments. */
#define SHMTRACE_CHECK_FORMAT(...)                            \
  SHMTRACE_PRAGMA(GCC diagnostic push)                        \
  SHMTRACE_PRAGMA(GCC diagnostic error "-Wformat")            \
  SHMTRACE_PRAGMA(GCC diagnostic error "-Wformat-extra-args") \
  if (0) shmtrace_check_format("" __VA_ARGS__);               \
  SHMTRACE_PRAGMA(GCC diagnostic pop)

#define SHMTRACE_SCOPE(group, name) SHMTRACE_SCOPE_AT(__COUNTER__, group, name, SHMTRACE_NULL, 0, 0)
#define SHMTRACE_SCOPE_IN(group, name, type, object) \
  SHMTRACE_SCOPE_AT(__COUNTER__, group, name, &(type), 1, SHMTRACE_OBJECT_BITS(object))
/* Expands the counter before it is pasted. */
#define SHMTRACE_SCOPE_AT(...) SHMTRACE_NUMBERED_SCOPE(__VA_ARGS__)

SHMTRACE_C99_END

#ifdef __cplusplus
}
#endif
