/* shmtrace for C11, and for C++17 and later. The functions are in runtime.h and detail/write.h.
 *
 * Definitions may stand in a header that many files include, C++ files among them:
 *
 *   SHMTRACE_GROUP(bdev, "bdev", 3);
 *   SHMTRACE_OBJECT_TYPE(bdev_io, "bdev_io", 'i');
 *   SHMTRACE_DEFINE(io_done, bdev, "BDEV_IO_DONE", SHMTRACE_ENDS(bdev_io), SHMTRACE_I32(status));
 *
 *   SHMTRACE(io_done, {.object = (uintptr_t)io}, -5);
 */
#pragma once

#include <shmtrace/detail/write.h>
#include <shmtrace/runtime.h>

#define SHMTRACE_GROUP(variable, name, number) \
  static const struct shmtrace_group variable __attribute__((unused)) = {name, number}
#define SHMTRACE_OBJECT_TYPE(variable, name, prefix) \
  static const struct shmtrace_object_type variable __attribute__((unused)) = {name, prefix}
#define SHMTRACE_OWNER_TYPE(variable, name, prefix) \
  static const struct shmtrace_owner_type variable __attribute__((unused)) = {name, prefix}
/* SHMTRACE_ENUM_NAMES(op_names, {OP_READ, "read"}, {OP_WRITE, "write"}); */
#define SHMTRACE_ENUM_NAMES(variable, ...) \
  static const struct shmtrace_enumerator variable[] __attribute__((unused)) = {__VA_ARGS__}

/* What a tracepoint does to its object. */
#define SHMTRACE_NO_OBJECT (SHMTRACE_ROLE_NONE, SHMTRACE_NULL)
#define SHMTRACE_BEGINS(type) (SHMTRACE_ROLE_BEGINS, &(type))
#define SHMTRACE_STEP(type) (SHMTRACE_ROLE_STEP, &(type))
#define SHMTRACE_ENDS(type) (SHMTRACE_ROLE_ENDS, &(type))

/* Arguments. Each is (C type, shmtrace_type, name, enumerators, their number, parent types...). */
#define SHMTRACE_U8(name) SHMTRACE_PLAIN_ARG(uint8_t, UNSIGNED, #name)
#define SHMTRACE_U16(name) SHMTRACE_PLAIN_ARG(uint16_t, UNSIGNED, #name)
#define SHMTRACE_U32(name) SHMTRACE_PLAIN_ARG(uint32_t, UNSIGNED, #name)
#define SHMTRACE_U64(name) SHMTRACE_PLAIN_ARG(uint64_t, UNSIGNED, #name)
#define SHMTRACE_I8(name) SHMTRACE_PLAIN_ARG(int8_t, SIGNED, #name)
#define SHMTRACE_I16(name) SHMTRACE_PLAIN_ARG(int16_t, SIGNED, #name)
#define SHMTRACE_I32(name) SHMTRACE_PLAIN_ARG(int32_t, SIGNED, #name)
#define SHMTRACE_I64(name) SHMTRACE_PLAIN_ARG(int64_t, SIGNED, #name)
#define SHMTRACE_BOOL(name) SHMTRACE_PLAIN_ARG(shmtrace_bool, BOOL, #name)
#define SHMTRACE_DOUBLE(name) SHMTRACE_PLAIN_ARG(double, DOUBLE, #name)
#define SHMTRACE_PTR(name) SHMTRACE_PLAIN_ARG(const void*, POINTER, #name)
#define SHMTRACE_STR(name) SHMTRACE_PLAIN_ARG(const char*, STRING, #name)
#define SHMTRACE_ENUM(name, names) \
  (shmtrace_enum, _SIGNED, #name, names, sizeof(names) / sizeof((names)[0]), SHMTRACE_NULL)
/* The parent object, as a pointer or as an integer, and up to 8 types that it may have. */
#define SHMTRACE_PARENT(name, ...) \
  (const void*, _POINTER, #name, SHMTRACE_NULL, 0, SHMTRACE_ADDRESSES(__VA_ARGS__))
#define SHMTRACE_PARENT_ID(name, ...) \
  (shmtrace_parent_id, _PARENT_ID, #name, SHMTRACE_NULL, 0, SHMTRACE_ADDRESSES(__VA_ARGS__))
/* As SHMTRACE_PARENT_ID, for a parent in any process of the trace set. */
#define SHMTRACE_REMOTE_PARENT(name, ...)                              \
  (shmtrace_remote_parent_id, _REMOTE_PARENT, #name, SHMTRACE_NULL, 0, \
   SHMTRACE_ADDRESSES(__VA_ARGS__))
/* An object that this one waits for, as an integer. It may begin later, and many may share it. */
#define SHMTRACE_WAITS_FOR(name, type) \
  (shmtrace_awaited_id, _WAITS_FOR, #name, SHMTRACE_NULL, 0, SHMTRACE_ADDRESSES(type))

/* SHMTRACE_DEFINE(variable, group, "NAME", role, arguments...);
 * SHMTRACE(variable, {.owner = o, .size = n, .object = p, .tsc = t}, arguments...);
 * SHMTRACE_ENABLED(variable)
 *
 * These need no definition. The group, the name and the type are constants.
 *
 * SHMTRACE_SCOPE(group, "name");                   times the rest of the block
 * SHMTRACE_SCOPE_IN(group, "name", type, object);  the same, as a child of that object
 * SHMTRACE_GAUGE(group, "name", {fields}, value);  a level: an integer or a double
 * SHMTRACE_LOG(group, "format", arguments...);     a printf that the reader applies */
#if defined(SHMTRACE_HAS_CPP20)
#include <shmtrace/detail/define_cpp.hpp>
#elif defined(__cplusplus)
#include <shmtrace/detail/define_c.h>
#include <shmtrace/detail/site_cpp.hpp>
#else
#include <shmtrace/detail/define_c.h>
#include <shmtrace/detail/site_c.h>
#endif
