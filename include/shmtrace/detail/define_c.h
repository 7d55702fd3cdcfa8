/* SHMTRACE_DEFINE and SHMTRACE as a C compiler sees them. Not public API. */
#pragma once

#include <shmtrace/detail/preprocessor.h>
#include <shmtrace/detail/write.h>

#ifndef __cplusplus

typedef _Bool shmtrace_bool;
typedef int64_t shmtrace_enum;
typedef uint64_t shmtrace_parent_id;

/* An event's fields, each optional. */
struct shmtrace_fields {
  shmtrace_owner owner;
  uint64_t size;
  uint64_t object;
  uint64_t tsc;
};

#define SHMTRACE_VALUE_UNSIGNED(value) shmtrace_number(value)
#define SHMTRACE_VALUE_SIGNED(value) shmtrace_number((uint64_t)(value))
#define SHMTRACE_VALUE_BOOL(value) shmtrace_number(value)
#define SHMTRACE_VALUE_DOUBLE(value) shmtrace_double(value)
#define SHMTRACE_VALUE_POINTER(value) shmtrace_number((uintptr_t)(value))
#define SHMTRACE_VALUE_STRING(value) shmtrace_string(value)

#define SHMTRACE_MEMBER_OF(i, c_type, ...) c_type arg##i;
#define SHMTRACE_MEMBER(i, arg) SHMTRACE_CALL(SHMTRACE_MEMBER_OF, i, SHMTRACE_UNWRAP arg)

#define SHMTRACE_CONVERT_OF(i, c_type, type, ...)                     \
  shmtrace_made.args[i] = SHMTRACE_VALUE##type(shmtrace_call.arg##i); \
  shmtrace_strings |= (unsigned)(SHMTRACE_TYPE##type == SHMTRACE_TYPE_STRING) << (i);
#define SHMTRACE_CONVERT(i, arg) SHMTRACE_CALL(SHMTRACE_CONVERT_OF, i, SHMTRACE_UNWRAP arg)

#define SHMTRACE_DESCRIBE_OF(i, c_type, type, name, enumerators, enumerator_count, ...) \
  {name,                                                                                \
   SHMTRACE_TYPE##type,                                                                 \
   SHMTRACE_TYPE##type == SHMTRACE_TYPE_STRING ? SHMTRACE_MAX_STRING : sizeof(c_type),  \
   enumerators,                                                                         \
   enumerator_count,                                                                    \
   (const struct shmtrace_object_type* const[]){__VA_ARGS__},                           \
   SHMTRACE_COUNT_REST(__VA_ARGS__)},
#define SHMTRACE_DESCRIBE(i, arg) SHMTRACE_CALL(SHMTRACE_DESCRIBE_OF, i, SHMTRACE_UNWRAP arg)

/* A field that is known to be zero takes no room in the record. */
SHMTRACE_INLINE uint64_t shmtrace_take_fields(struct shmtrace_event* event,
                                              const struct shmtrace_tracepoint* tracepoint,
                                              struct shmtrace_fields fields, int names_object) {
  event->header = tracepoint->id | (uint64_t)fields.owner << SHMTRACE_RECORD_OWNER_SHIFT;
  event->tsc = fields.tsc;
  event->object = fields.object;
  event->size = fields.size;
  uint64_t flags = names_object ? SHMTRACE_RECORD_OBJECT | SHMTRACE_RECORD_ZERO_IS_OBJECT : 0;
  if (!__builtin_constant_p(fields.object) || fields.object) flags |= SHMTRACE_RECORD_OBJECT;
  if (!__builtin_constant_p(fields.size) || fields.size) flags |= SHMTRACE_RECORD_SIZE;
  return flags;
}

#define SHMTRACE_DEFINE(variable, group, name, ...)                                               \
  static struct shmtrace_tracepoint variable;                                                     \
  struct variable##_shmtrace_call {                                                               \
    struct shmtrace_fields fields;                                                                \
    SHMTRACE_EACH(SHMTRACE_MEMBER, __VA_ARGS__)                                                   \
  };                                                                                              \
  __attribute__((unused)) SHMTRACE_INLINE void variable##_shmtrace_write(                         \
      uint64_t shmtrace_switch, int shmtrace_names_object,                                        \
      struct variable##_shmtrace_call shmtrace_call) {                                            \
    struct shmtrace_event shmtrace_made;                                                          \
    unsigned shmtrace_strings = 0;                                                                \
    SHMTRACE_EACH(SHMTRACE_CONVERT, __VA_ARGS__)                                                  \
    shmtrace_write(shmtrace_switch, &shmtrace_made,                                               \
                   shmtrace_take_fields(&shmtrace_made, &(variable), shmtrace_call.fields,        \
                                        shmtrace_names_object),                                   \
                   SHMTRACE_COUNT_REST(__VA_ARGS__), shmtrace_strings);                           \
  }                                                                                               \
  __attribute__((constructor)) SHMTRACE_UNTRACED static void variable##_shmtrace_load(void) {     \
    const struct shmtrace_arg_description shmtrace_args[] = {                                     \
        SHMTRACE_EACH(SHMTRACE_DESCRIBE, __VA_ARGS__){0}};                                        \
    const struct shmtrace_description shmtrace_described = {                                      \
        &(group), name, SHMTRACE_CALL(SHMTRACE_UNWRAP_ROLE, SHMTRACE_FIRST(__VA_ARGS__, unused)), \
        shmtrace_args, SHMTRACE_COUNT_REST(__VA_ARGS__)};                                         \
    shmtrace_register(&(variable), &shmtrace_described);                                          \
  }                                                                                               \
  __attribute__((destructor)) SHMTRACE_UNTRACED static void variable##_shmtrace_unload(void) {    \
    shmtrace_unregister(&(variable));                                                             \
  }                                                                                               \
  _Static_assert(1, "takes the semicolon")
#define SHMTRACE_UNWRAP_ROLE(role) SHMTRACE_UNWRAP role

#define SHMTRACE_ENABLED(variable) (shmtrace_state(&(variable)) != 0)

/* C gives `.object = 0` and no object the same value, yet 0 is a common tag or command id. The
 * call's own text tells them apart, and the compiler folds the search. */
#define SHMTRACE_NAMES_OBJECT(text) \
  (__builtin_strstr(text, ".object =") != 0 || __builtin_strstr(text, ".object=") != 0)

#define SHMTRACE(variable, ...)                                                     \
  do {                                                                              \
    const uint64_t shmtrace_switch = shmtrace_state(&(variable));                   \
    if (SHMTRACE_UNLIKELY(shmtrace_switch)) {                                       \
      variable##_shmtrace_write(shmtrace_switch,                                    \
                                SHMTRACE_NAMES_OBJECT(SHMTRACE_QUOTE(__VA_ARGS__)), \
                                (struct variable##_shmtrace_call){__VA_ARGS__});    \
    }                                                                               \
  } while (0)

#endif
