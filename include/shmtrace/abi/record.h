/* The layout of one record, and of the word that commits it. Shared by C and C++.
 *
 * A record is a run of 64-bit little-endian words:
 *
 *   header   bits 0-15 tracepoint, 16-25 length in words, 26-31 flags, 32-63 owner
 *   time     clock ticks
 *   object   only with SHMTRACE_RECORD_OBJECT
 *   size     only with SHMTRACE_RECORD_SIZE
 *   arguments, in declared order. A number is one word. A string is a 16-bit length, then its
 *            bytes, then zeros up to a whole word.
 *
 * A block's commit word publishes its records with one store:
 *
 *   bits 0-15 words in use, 16-23 number of records, 24-63 running checksum
 */
#pragma once

#include <shmtrace/detail/attributes.h>
#include <stdint.h>

enum {
  SHMTRACE_MAX_ARGS = 8,
  SHMTRACE_MAX_STRING = 255,

  SHMTRACE_RECORD_WORDS_SHIFT = 16,
  SHMTRACE_RECORD_WORDS_MASK = 0x3ff,
  SHMTRACE_RECORD_OWNER_SHIFT = 32,

  SHMTRACE_RECORD_OBJECT = 1 << 26,
  SHMTRACE_RECORD_SIZE = 1 << 27,
  /* The object is an integer, so 0 names one. Otherwise 0 is a null pointer and names none. */
  SHMTRACE_RECORD_ZERO_IS_OBJECT = 1 << 28,
  /* A string was longer than the limit, and its end is missing. */
  SHMTRACE_RECORD_TRUNCATED = 1 << 29,

  SHMTRACE_BLOCK_WORDS = 512,
  SHMTRACE_BLOCK_HEADER_WORDS = 8,
  SHMTRACE_BLOCK_PAYLOAD_WORDS = SHMTRACE_BLOCK_WORDS - SHMTRACE_BLOCK_HEADER_WORDS,

  SHMTRACE_COMMIT_WORDS_MASK = 0xffff,
  SHMTRACE_COMMIT_ONE_RECORD = 1 << 16,
  SHMTRACE_COMMIT_COUNTS_MASK = 0xffffff
};

/* Tracepoint numbers that need no description. */
enum {
  SHMTRACE_ID_STALL = 0,          /* Stamped at the stall's end. One word: its length in ticks. */
  SHMTRACE_ID_FUNCTION_ENTRY = 1, /* See the segment format's manual. */
  SHMTRACE_ID_FUNCTION_EXIT = 2,
  SHMTRACE_ID_FIRST_USER = 16
};

/* Mixes `value` into a checksum. The high bits of the result are the good ones. */
SHMTRACE_INLINE uint64_t shmtrace_mix(uint64_t state, uint64_t value) SHMTRACE_NOEXCEPT {
  return (((state << 24) | (state >> 40)) + value) * UINT64_C(0x9e3779b97f4a7c15);
}

/* The commit word after one more record of `words` words, which add up to `sum`. A product only
 * carries changes upwards, so without the rotation two changes of a top bit would cancel. */
SHMTRACE_INLINE uint64_t shmtrace_next_commit(uint64_t commit, uint64_t words,
                                              uint64_t sum) SHMTRACE_NOEXCEPT {
  const uint64_t counts = SHMTRACE_COMMIT_COUNTS_MASK;
  const uint64_t product = (sum + commit) * UINT64_C(0x61c88647);
  const uint64_t mixed = (product >> 19) | (product << 45);
  return commit + (mixed & ~counts) + words + SHMTRACE_COMMIT_ONE_RECORD;
}

SHMTRACE_INLINE uint64_t shmtrace_string_words(uint64_t length) SHMTRACE_NOEXCEPT {
  return (length + 2 + 7) / 8;
}
