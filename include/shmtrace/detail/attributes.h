/* Compiler attributes that the C and C++ headers share. Not public API. */
#pragma once

/* Function tracing must never see the tracer's own code. */
#define SHMTRACE_UNTRACED __attribute__((no_instrument_function))
#define SHMTRACE_ALWAYS_INLINE __attribute__((always_inline, no_instrument_function)) inline
#define SHMTRACE_EXPORT __attribute__((visibility("default")))
#define SHMTRACE_HIDDEN __attribute__((visibility("hidden")))
#define SHMTRACE_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SHMTRACE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define SHMTRACE_PRAGMA(text) _Pragma(#text)

#if __has_attribute(noplt)
#define SHMTRACE_NO_PLT __attribute__((noplt))
#else
#define SHMTRACE_NO_PLT
#endif

#ifdef __cplusplus
#define SHMTRACE_INLINE SHMTRACE_ALWAYS_INLINE
#define SHMTRACE_NOEXCEPT noexcept
#define SHMTRACE_CAST(type, value) static_cast<type>(value)
#define SHMTRACE_BITS_OF(pointer) reinterpret_cast<__UINTPTR_TYPE__>(pointer)
#define SHMTRACE_POINTER_AT(type, bits) reinterpret_cast<type*>(bits)
#define SHMTRACE_NULL nullptr
#define SHMTRACE_C99_BEGIN
#define SHMTRACE_C99_END
#else
#define SHMTRACE_INLINE static SHMTRACE_ALWAYS_INLINE
#define SHMTRACE_NOEXCEPT
#define SHMTRACE_CAST(type, value) ((type)(value))
#define SHMTRACE_BITS_OF(pointer) ((__UINTPTR_TYPE__)(pointer))
#define SHMTRACE_POINTER_AT(type, bits) ((type*)(bits))
#define SHMTRACE_NULL ((void*)0)
/* Around our own functions, for applications that keep declarations at the top of a block. */
#define SHMTRACE_C99_BEGIN             \
  SHMTRACE_PRAGMA(GCC diagnostic push) \
  SHMTRACE_PRAGMA(GCC diagnostic ignored "-Wdeclaration-after-statement")
#define SHMTRACE_C99_END SHMTRACE_PRAGMA(GCC diagnostic pop)
#endif

#if defined(__cplusplus) && __cplusplus > 201703L
#define SHMTRACE_HAS_CPP20
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "shmtrace needs a 64-bit little-endian target"
#endif
