/* SHMTRACE_DEFINE and SHMTRACE as C and C++17 see them. Not public API. */
#pragma once

#include <shmtrace/detail/preprocessor.h>
#include <shmtrace/detail/write.h>

#ifndef SHMTRACE_HAS_CPP20

#ifdef __cplusplus
typedef bool shmtrace_bool;
#define SHMTRACE_OPTIONAL = 0
#define SHMTRACE_FIELDS shmtrace_fields
#define SHMTRACE_TAKE_SEMICOLON static_assert(true, "")
#else
typedef _Bool shmtrace_bool;
#define SHMTRACE_OPTIONAL
#define SHMTRACE_FIELDS (struct shmtrace_fields)
#define SHMTRACE_TAKE_SEMICOLON _Static_assert(1, "")
#endif

typedef int64_t shmtrace_enum;
typedef shmtrace_any_integer shmtrace_parent_id;
typedef shmtrace_any_integer shmtrace_remote_parent_id;
typedef shmtrace_any_integer shmtrace_awaited_id;

/* An event's fields, each optional. */
struct shmtrace_fields {
  shmtrace_owner owner SHMTRACE_OPTIONAL;
  shmtrace_any_integer size SHMTRACE_OPTIONAL;
  shmtrace_any_integer object SHMTRACE_OPTIONAL;
  uint64_t tsc SHMTRACE_OPTIONAL;
};

SHMTRACE_INLINE struct shmtrace_value shmtrace_integer(shmtrace_any_integer number) {
  return shmtrace_number(SHMTRACE_CAST(uint64_t, number));
}

#define SHMTRACE_VALUE_UNSIGNED(value) shmtrace_integer(value)
#define SHMTRACE_VALUE_SIGNED(value) shmtrace_integer(value)
#define SHMTRACE_VALUE_BOOL(value) shmtrace_integer(value)
#define SHMTRACE_VALUE_DOUBLE(value) shmtrace_double(value)
#define SHMTRACE_VALUE_POINTER(value) shmtrace_number(SHMTRACE_BITS_OF(value))
#define SHMTRACE_VALUE_STRING(value) shmtrace_string(value)
#define SHMTRACE_VALUE_PARENT_ID(value) shmtrace_integer(value)
#define SHMTRACE_VALUE_REMOTE_PARENT(value) shmtrace_integer(value)
#define SHMTRACE_VALUE_WAITS_FOR(value) shmtrace_integer(value)
#define SHMTRACE_TYPE_PARENT_ID SHMTRACE_TYPE_POINTER

/* Arguments are a function's parameters, so that a wrong count does not compile. */
#define SHMTRACE_PARAMETER_OF(i, c_type, ...) , c_type shmtrace_arg##i
#define SHMTRACE_PARAMETER(i, arg) SHMTRACE_CALL(SHMTRACE_PARAMETER_OF, i, SHMTRACE_UNWRAP arg)

#define SHMTRACE_CONVERT_OF(i, c_type, type, ...)                \
  shmtrace_made.args[i] = SHMTRACE_VALUE##type(shmtrace_arg##i); \
  shmtrace_strings |= (SHMTRACE_TYPE##type == SHMTRACE_TYPE_STRING ? 1U : 0U) << (i);
#define SHMTRACE_CONVERT(i, arg) SHMTRACE_CALL(SHMTRACE_CONVERT_OF, i, SHMTRACE_UNWRAP arg)

#define SHMTRACE_LIST_TYPES_OF(i, c_type, type, name, enumerators, enumerator_count, ...) \
  const struct shmtrace_object_type* const shmtrace_types##i[] = {__VA_ARGS__};
#define SHMTRACE_LIST_TYPES(i, arg) SHMTRACE_CALL(SHMTRACE_LIST_TYPES_OF, i, SHMTRACE_UNWRAP arg)

#define SHMTRACE_SIZE_OF(c_type, type)                     \
  (type == SHMTRACE_TYPE_STRING ? 0U + SHMTRACE_MAX_STRING \
   : sizeof(c_type) > 8         ? 8U                       \
                                : SHMTRACE_CAST(unsigned, sizeof(c_type)))
#define SHMTRACE_DESCRIBE_OF(i, c_type, type, name, enumerators, enumerator_count, ...) \
  {name,                                                                                \
   SHMTRACE_TYPE##type,                                                                 \
   SHMTRACE_SIZE_OF(c_type, SHMTRACE_TYPE##type),                                       \
   enumerators,                                                                         \
   enumerator_count,                                                                    \
   shmtrace_types##i,                                                                   \
   SHMTRACE_COUNT_REST(__VA_ARGS__)},
#define SHMTRACE_DESCRIBE(i, arg) SHMTRACE_CALL(SHMTRACE_DESCRIBE_OF, i, SHMTRACE_UNWRAP arg)

/* A field that is known to be zero takes no room in the record. */
SHMTRACE_INLINE uint64_t shmtrace_take_fields(struct shmtrace_event* event,
                                              const struct shmtrace_tracepoint* tracepoint,
                                              struct shmtrace_fields fields, int names_object) {
  const uint64_t object = SHMTRACE_CAST(uint64_t, fields.object);
  const uint64_t size = SHMTRACE_CAST(uint64_t, fields.size);
  uint64_t flags = names_object ? SHMTRACE_RECORD_OBJECT | SHMTRACE_RECORD_ZERO_IS_OBJECT : 0;
  if (!__builtin_constant_p(object) || object) flags |= SHMTRACE_RECORD_OBJECT;
  if (!__builtin_constant_p(size) || size) flags |= SHMTRACE_RECORD_SIZE;
  event->header = tracepoint->id | SHMTRACE_CAST(uint64_t, fields.owner)
                                       << SHMTRACE_RECORD_OWNER_SHIFT;
  event->tsc = fields.tsc;
  event->object = object;
  event->size = size;
  return flags;
}

#define SHMTRACE_DEFINE(variable, group, name, ...)                                               \
  static struct shmtrace_tracepoint variable;                                                     \
  __attribute__((unused)) static SHMTRACE_ALWAYS_INLINE void variable##_shmtrace_write(           \
      uint64_t shmtrace_switch, int shmtrace_names_object,                                        \
      struct shmtrace_fields shmtrace_given SHMTRACE_EACH(SHMTRACE_PARAMETER, __VA_ARGS__)) {     \
    struct shmtrace_event shmtrace_made;                                                          \
    unsigned shmtrace_strings = 0;                                                                \
    SHMTRACE_EACH(SHMTRACE_CONVERT, __VA_ARGS__)                                                  \
    shmtrace_write(                                                                               \
        shmtrace_switch, &shmtrace_made,                                                          \
        shmtrace_take_fields(&shmtrace_made, &(variable), shmtrace_given, shmtrace_names_object), \
        SHMTRACE_COUNT_REST(__VA_ARGS__), shmtrace_strings);                                      \
  }                                                                                               \
  __attribute__((constructor)) SHMTRACE_UNTRACED static void variable##_shmtrace_load(void) {     \
    SHMTRACE_EACH(SHMTRACE_LIST_TYPES, __VA_ARGS__)                                               \
    const struct shmtrace_arg_description shmtrace_args[] = {SHMTRACE_EACH(                       \
        SHMTRACE_DESCRIBE, __VA_ARGS__){"", 0, 0, SHMTRACE_NULL, 0, SHMTRACE_NULL, 0}};           \
    const struct shmtrace_description shmtrace_described = {                                      \
        &(group), name, SHMTRACE_CALL(SHMTRACE_UNWRAP_ROLE, SHMTRACE_FIRST(__VA_ARGS__, unused)), \
        shmtrace_args, SHMTRACE_COUNT_REST(__VA_ARGS__)};                                         \
    shmtrace_register(&(variable), &shmtrace_described);                                          \
  }                                                                                               \
  __attribute__((destructor)) SHMTRACE_UNTRACED static void variable##_shmtrace_unload(void) {    \
    shmtrace_unregister(&(variable));                                                             \
  }                                                                                               \
  SHMTRACE_TAKE_SEMICOLON
#define SHMTRACE_UNWRAP_ROLE(role) SHMTRACE_UNWRAP role

#define SHMTRACE_ENABLED(variable) (shmtrace_state(&(variable)) != 0)

/* C gives `.object = 0` and no object the same value, yet 0 is a common tag or command id. The
 * call's own text tells them apart, and the compiler folds the search. */
#define SHMTRACE_NAMES_OBJECT(text)                        \
  (__builtin_strstr(text, ".object =") != SHMTRACE_NULL || \
   __builtin_strstr(text, ".object=") != SHMTRACE_NULL)

/* Before C++20, designated initializers are an extension. */
#define SHMTRACE_WITH_FIELDS(variable, ...)                                                       \
  do {                                                                                            \
    const uint64_t shmtrace_switch = shmtrace_state(&(variable));                                 \
    if (SHMTRACE_UNLIKELY(shmtrace_switch)) {                                                     \
      __extension__ variable##_shmtrace_write(shmtrace_switch,                                    \
                                              SHMTRACE_NAMES_OBJECT(SHMTRACE_QUOTE(__VA_ARGS__)), \
                                              SHMTRACE_FIELDS __VA_ARGS__);                       \
    }                                                                                             \
  } while (0)
#define SHMTRACE_WITHOUT_FIELDS(variable) SHMTRACE_WITH_FIELDS(variable, {0})
#define SHMTRACE(...) \
  SHMTRACE_BY_COUNT(SHMTRACE_WITHOUT_FIELDS, SHMTRACE_WITH_FIELDS, __VA_ARGS__)(__VA_ARGS__)

#endif
