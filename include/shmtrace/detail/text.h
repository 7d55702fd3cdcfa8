/* Measures and loads strings without a call. Not public API. */
#pragma once

#include <shmtrace/abi/record.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SHMTRACE_READS_ARE_CHECKED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || \
    __has_feature(memory_sanitizer)
#define SHMTRACE_READS_ARE_CHECKED
#endif
#endif

SHMTRACE_C99_BEGIN

#if defined(__SSE2__) && !defined(SHMTRACE_READS_ARE_CHECKED)

/* A bit for each zero among 16 aligned bytes, which never reach into another page. */
SHMTRACE_INLINE unsigned shmtrace_find_zeros(const char* aligned) SHMTRACE_NOEXCEPT {
  typedef char shmtrace_bytes __attribute__((vector_size(16)));
  const shmtrace_bytes zeros = {0};
  shmtrace_bytes bytes;
  __builtin_memcpy(&bytes, __builtin_assume_aligned(aligned, 16), 16);
  return SHMTRACE_CAST(unsigned, __builtin_ia32_pmovmskb128(bytes == zeros));
}

/* The string's length, or some number past the limit if it is too long. */
SHMTRACE_INLINE uint64_t shmtrace_measure(const char* text) SHMTRACE_NOEXCEPT {
  const uint64_t before = SHMTRACE_BITS_OF(text) % 16;
  unsigned zeros = shmtrace_find_zeros(text - before) >> before;
  if (zeros) return SHMTRACE_CAST(unsigned, __builtin_ctz(zeros));
  uint64_t length = 16 - before;
  while (!(zeros = shmtrace_find_zeros(text + length))) {
    length += 16;
    if (length > SHMTRACE_MAX_STRING) return length;
  }
  return length + SHMTRACE_CAST(unsigned, __builtin_ctz(zeros));
}

#else

SHMTRACE_INLINE uint64_t shmtrace_measure(const char* text) SHMTRACE_NOEXCEPT {
  uint64_t length = 0;
  while (length <= SHMTRACE_MAX_STRING && text[length]) ++length;
  return length;
}

#endif

SHMTRACE_INLINE uint64_t shmtrace_load_word(const char* text) SHMTRACE_NOEXCEPT {
  uint64_t word;
  __builtin_memcpy(&word, text, 8);
  return word;
}

/* Reads `length` bytes, fewer than 8, and none beyond them. */
SHMTRACE_INLINE uint64_t shmtrace_load_short(const char* text, uint64_t length) SHMTRACE_NOEXCEPT {
  if (length >= 4) {
    uint32_t low;
    uint32_t high;
    __builtin_memcpy(&low, text, 4);
    __builtin_memcpy(&high, text + length - 4, 4);
    return low | SHMTRACE_CAST(uint64_t, high) << (8 * (length - 4));
  }
  if (length == 0) return 0;
#define SHMTRACE_BYTE(i) (SHMTRACE_CAST(uint64_t, SHMTRACE_CAST(uint8_t, text[i])) << (8 * (i)))
  return SHMTRACE_BYTE(0) | SHMTRACE_BYTE(length / 2) | SHMTRACE_BYTE(length - 1);
#undef SHMTRACE_BYTE
}

SHMTRACE_C99_END
