/* Scopes, gauges and logs as C sees them. Not public API.
 *
 * C runs no code for a function's static variable, so a module's sites stand side by side in a
 * section, and the first of its files to be initialised registers them all. */
#pragma once

#include <shmtrace/detail/define_c.h>
#include <shmtrace/detail/site.h>

#ifndef __cplusplus

#ifdef SHMTRACE_DISABLE

#define SHMTRACE_SITE static const struct shmtrace_site

#else

/* The alignment is stated, or the compiler would raise it and leave holes. */
#define SHMTRACE_SITE \
  static __attribute__((section("shmtrace_sites"), aligned(8))) struct shmtrace_site

/* The linker's. Null in a module without a site. */
extern struct shmtrace_site shmtrace_first_site[] __asm__("__start_shmtrace_sites")
    __attribute__((weak)) SHMTRACE_HIDDEN;
extern struct shmtrace_site shmtrace_end_of_sites[] __asm__("__stop_shmtrace_sites")
    __attribute__((weak)) SHMTRACE_HIDDEN;
/* GCC leaves the visibility off a renamed symbol, which would then be another module's. */
__asm__(
    ".weak __start_shmtrace_sites\n.hidden __start_shmtrace_sites\n"
    ".weak __stop_shmtrace_sites\n.hidden __stop_shmtrace_sites");

SHMTRACE_INLINE void shmtrace_load_module(int is_loading) {
  struct shmtrace_site* first = shmtrace_first_site;
  __asm__("" : "+r"(first)); /* To the compiler, two arrays never have one address. */
  if (first != shmtrace_end_of_sites) first->load(first, shmtrace_end_of_sites, is_loading);
}
__attribute__((constructor)) SHMTRACE_UNTRACED static void shmtrace_module_starts(void) {
  shmtrace_load_module(1);
}
__attribute__((destructor)) SHMTRACE_UNTRACED static void shmtrace_module_ends(void) {
  shmtrace_load_module(0);
}

#endif

/* Chooses by the type that printf would get, and does not evaluate `value`. */
#define SHMTRACE_BY_TYPE(value, is_signed, is_unsigned, is_double, is_text, is_pointer) \
  _Generic(1 ? (__typeof__((void)0, value))1 : 0, int: is_signed, long: is_signed,               \
           long long: is_signed, unsigned: is_unsigned, unsigned long: is_unsigned,              \
           unsigned long long: is_unsigned, float: is_double, double: is_double,                 \
           long double: is_double, char*: is_text, const char*: is_text, signed char*: is_text,  \
           const signed char*: is_text, unsigned char*: is_text, const unsigned char*: is_text,  \
           default: is_pointer)
#define SHMTRACE_TYPE_OF(value)                                                    \
  (uint32_t) SHMTRACE_BY_TYPE(value, SHMTRACE_TYPE_SIGNED, SHMTRACE_TYPE_UNSIGNED, \
                              SHMTRACE_TYPE_DOUBLE, SHMTRACE_TYPE_STRING, SHMTRACE_TYPE_POINTER)

SHMTRACE_INLINE struct shmtrace_value shmtrace_floating(long double number) {
  return shmtrace_double((double)number);
}
SHMTRACE_INLINE struct shmtrace_value shmtrace_pointer(const volatile void* pointer) {
  return shmtrace_number(SHMTRACE_BITS_OF(pointer));
}
#define SHMTRACE_VALUE_OF(value)                                                                   \
  SHMTRACE_BY_TYPE(value, shmtrace_integer, shmtrace_integer, shmtrace_floating, shmtrace_pointer, \
                   shmtrace_pointer)                                                               \
  (value)

#define SHMTRACE_OBJECT_BITS(object) SHMTRACE_VALUE_OF((object)).bits

/* Declarations alone, so that more may follow. */
#define SHMTRACE_NUMBERED_SCOPE(n, group, name, type, has_parent, parent)           \
  SHMTRACE_SITE shmtrace_site##n =                                                  \
      SHMTRACE_SITE_VALUE(SCOPE, group, name, type, SHMTRACE_NULL, 0, 0, 0);        \
  const uint64_t shmtrace_switch##n = shmtrace_state(shmtrace_site##n.tracepoints); \
  char shmtrace_anchor##n;                                                          \
  __attribute__((cleanup(shmtrace_end_scope), unused))                              \
  const struct shmtrace_scope shmtrace_scope##n = SHMTRACE_SCOPE_VALUE(             \
      shmtrace_site##n, shmtrace_switch##n, shmtrace_anchor##n, has_parent, parent)

SHMTRACE_INLINE void shmtrace_write_gauge(uint64_t state, const struct shmtrace_site* site,
                                          struct shmtrace_fields fields,
                                          struct shmtrace_value value) {
  struct shmtrace_event event;
  event.args[0] = value;
  shmtrace_write(state, &event, shmtrace_take_fields(&event, site->tracepoints, fields, 0), 1, 0);
}
SHMTRACE_INLINE void shmtrace_gauge_integer(uint64_t state, const struct shmtrace_site* site,
                                            struct shmtrace_fields fields,
                                            shmtrace_any_integer value) {
  shmtrace_write_gauge(state, site, fields, shmtrace_integer(value));
}
SHMTRACE_INLINE void shmtrace_gauge_floating(uint64_t state, const struct shmtrace_site* site,
                                             struct shmtrace_fields fields, long double value) {
  shmtrace_write_gauge(state, site, fields, shmtrace_floating(value));
}

/* The fields' braces do not group a macro's arguments, so the comma operator finds the value. */
#define SHMTRACE_GAUGE(group, name, ...) \
  SHMTRACE_GAUGE_OF(group, name, ((void)SHMTRACE_FIELDS __VA_ARGS__), __VA_ARGS__)
#define SHMTRACE_GAUGE_OF(group, name, value, ...)                                               \
  do {                                                                                           \
    _Static_assert(SHMTRACE_BY_TYPE(value, 1, 1, 1, 0, 0), "a gauge is an integer or a double"); \
    SHMTRACE_SITE shmtrace_here = SHMTRACE_SITE_VALUE(                                           \
        GAUGE, group, name, SHMTRACE_NULL, SHMTRACE_NULL, 0, SHMTRACE_TYPE_OF(value), 1);        \
    const uint64_t shmtrace_switch = shmtrace_state(shmtrace_here.tracepoints);                  \
    if (SHMTRACE_UNLIKELY(shmtrace_switch)) {                                                    \
      SHMTRACE_BY_TYPE(value, shmtrace_gauge_integer, shmtrace_gauge_integer,                    \
                       shmtrace_gauge_floating, shmtrace_gauge_integer, shmtrace_gauge_integer)  \
      (shmtrace_switch, &shmtrace_here, SHMTRACE_FIELDS __VA_ARGS__);                            \
    }                                                                                            \
  } while (0)

#define SHMTRACE_LOG_TYPE(i, value) | SHMTRACE_TYPE_OF((value)) << (SHMTRACE_TYPE_BITS * (i))
#define SHMTRACE_LOG_TYPES(...) (0U SHMTRACE_EACH(SHMTRACE_LOG_TYPE, __VA_ARGS__))
#define SHMTRACE_LOG_VALUE(i, value) shmtrace_made.args[i] = SHMTRACE_VALUE_OF((value));

#define SHMTRACE_LOG(group, ...)                                                             \
  do {                                                                                       \
    SHMTRACE_SITE shmtrace_here = SHMTRACE_SITE_VALUE(                                       \
        LOG, group, SHMTRACE_FIRST(__VA_ARGS__, unused), SHMTRACE_NULL, __FILE__, __LINE__,  \
        SHMTRACE_LOG_TYPES(__VA_ARGS__), SHMTRACE_COUNT_REST(__VA_ARGS__));                  \
    const uint64_t shmtrace_switch = shmtrace_state(shmtrace_here.tracepoints);              \
    SHMTRACE_CHECK_FORMAT(__VA_ARGS__)                                                       \
    if (SHMTRACE_UNLIKELY(shmtrace_switch)) {                                                \
      struct shmtrace_event shmtrace_made;                                                   \
      SHMTRACE_EACH(SHMTRACE_LOG_VALUE, __VA_ARGS__)                                         \
      shmtrace_write_log(shmtrace_switch, &shmtrace_here, &shmtrace_made,                    \
                         SHMTRACE_LOG_TYPES(__VA_ARGS__), SHMTRACE_COUNT_REST(__VA_ARGS__)); \
    }                                                                                        \
  } while (0)

#endif
