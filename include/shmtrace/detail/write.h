/* The inline path of a tracepoint, for both C and C++. Not public API, but compiled into
 * applications, so the structures here and the symbols that it uses are ABI.
 *
 * Everything is inlined with constant counts and flags, and folds to straight-line stores. */
#pragma once

#include <shmtrace/abi/record.h>
#include <shmtrace/detail/counter.h>
#include <shmtrace/detail/text.h>
#include <shmtrace/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

SHMTRACE_C99_BEGIN

/* Takes an integer of any type, signed or not, without a warning. Its low half is kept. */
__extension__ typedef __int128 shmtrace_any_integer;

/* An event that has not been written yet. */
struct shmtrace_event {
  uint64_t header; /* Complete, as in the record. */
  uint64_t tsc;    /* 0: read the clock. */
  uint64_t object;
  uint64_t size;
  struct shmtrace_value args[SHMTRACE_MAX_ARGS];
};

#define SHMTRACE_KEY_BUSY UINT64_MAX

/* Only its own thread touches this, and that thread's signal handlers. */
struct shmtrace_thread {
  /* The switch value for which this thread may write inline. SHMTRACE_KEY_BUSY during an event, so
   * one comparison covers attachment, filters, the global switches and recursion. */
  uint64_t key;
  uint64_t* block; /* The open block, which begins with its commit word. */
  uint64_t last_heartbeat;
  uint64_t stall_ticks;
  uint64_t opaque[4]; /* The runtime's own. */
};

/* `count` is the number of arguments, and bit i of `strings` is set if argument i is one. */
#define SHMTRACE_EACH_ARG(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7)
#define SHMTRACE_IS_STRING(i) ((strings >> (i)) & 1U)

SHMTRACE_INLINE struct shmtrace_value shmtrace_number(uint64_t bits) SHMTRACE_NOEXCEPT {
  const struct shmtrace_value value = {bits, SHMTRACE_NULL};
  return value;
}

SHMTRACE_INLINE struct shmtrace_value shmtrace_double(double number) SHMTRACE_NOEXCEPT {
  uint64_t bits;
  __builtin_memcpy(&bits, &number, sizeof bits);
  return shmtrace_number(bits);
}

SHMTRACE_INLINE struct shmtrace_value shmtrace_string(const char* text) SHMTRACE_NOEXCEPT {
  struct shmtrace_value value = {0, text ? text : "(null)"};
  if (__builtin_constant_p(__builtin_strlen(value.text))) {
    value.bits = __builtin_strlen(value.text);
    return value;
  }
  __asm__("" : "+r"(value.text)); /* Or GCC warns of reads past short arrays that never happen. */
  value.bits = shmtrace_measure(value.text);
  return value;
}

struct shmtrace_cursor {
  uint64_t* at;
  uint64_t sum;
};

SHMTRACE_INLINE void shmtrace_put(struct shmtrace_cursor* cursor, uint64_t word) SHMTRACE_NOEXCEPT {
  *cursor->at++ = word;
  cursor->sum += word;
}

SHMTRACE_INLINE void shmtrace_put_value(struct shmtrace_cursor* cursor, struct shmtrace_value value,
                                        unsigned is_string) SHMTRACE_NOEXCEPT {
  if (!is_string) {
    shmtrace_put(cursor, value.bits);
    return;
  }
  const uint64_t length = value.bits;
  if (length < 8) {
    const uint64_t bytes = shmtrace_load_short(value.text, length);
    shmtrace_put(cursor, length | bytes << 16);
    if (length == 7) shmtrace_put(cursor, bytes >> 48);
    return;
  }
  shmtrace_put(cursor, length | shmtrace_load_word(value.text) << 16);
  uint64_t done = 6;
  for (; done + 8 < length; done += 8) shmtrace_put(cursor, shmtrace_load_word(value.text + done));
  shmtrace_put(cursor, shmtrace_load_word(value.text + length - 8) >> (8 * (done + 8 - length)));
}

/* Stores a record's words up to its arguments. `flags` repeats the header's as a constant. */
SHMTRACE_INLINE struct shmtrace_cursor shmtrace_put_fields(uint64_t* block, uint64_t commit,
                                                           const struct shmtrace_event* event,
                                                           uint64_t flags,
                                                           uint64_t tsc) SHMTRACE_NOEXCEPT {
  struct shmtrace_cursor cursor = {
      block + SHMTRACE_BLOCK_HEADER_WORDS + (commit & SHMTRACE_COMMIT_WORDS_MASK), 0};
  /* A ring is larger than the nearer caches, and processors do not prefetch across its pages. */
  __builtin_prefetch(cursor.at + SHMTRACE_BLOCK_WORDS, 1, 2);
  shmtrace_put(&cursor, event->header);
  shmtrace_put(&cursor, tsc);
  if (flags & SHMTRACE_RECORD_OBJECT) shmtrace_put(&cursor, event->object);
  if (flags & SHMTRACE_RECORD_SIZE) shmtrace_put(&cursor, event->size);
  return cursor;
}

SHMTRACE_INLINE int shmtrace_fits(uint64_t commit, uint64_t words) SHMTRACE_NOEXCEPT {
  return (commit & SHMTRACE_COMMIT_WORDS_MASK) <= SHMTRACE_BLOCK_PAYLOAD_WORDS - words;
}

#ifdef SHMTRACE_DISABLE

SHMTRACE_INLINE uint64_t shmtrace_state(const struct shmtrace_tracepoint* tracepoint)
    SHMTRACE_NOEXCEPT {
  (void)tracepoint;
  return 0;
}
SHMTRACE_INLINE void shmtrace_write(uint64_t state, struct shmtrace_event* event, uint64_t flags,
                                    unsigned count, unsigned strings) SHMTRACE_NOEXCEPT {
  (void)state, (void)event, (void)flags, (void)count, (void)strings;
}
SHMTRACE_INLINE uint64_t shmtrace_now(void) SHMTRACE_NOEXCEPT { return shmtrace_read_counter(); }
SHMTRACE_INLINE void shmtrace_heartbeat(void) SHMTRACE_NOEXCEPT {}

#else

SHMTRACE_EXPORT extern __thread struct shmtrace_thread shmtrace_this_thread
    __attribute__((tls_model("initial-exec")));
SHMTRACE_EXPORT extern struct shmtrace_tracepoint shmtrace_stall_tracepoint;
SHMTRACE_EXPORT extern int shmtrace_clock_is_monotonic;

/* Attaches, changes blocks, filters and triggers. Async-signal-safe; leaves errno alone. */
SHMTRACE_EXPORT SHMTRACE_NO_PLT void shmtrace_write_slowly(uint64_t state,
                                                           const struct shmtrace_event* event,
                                                           unsigned count,
                                                           unsigned strings) SHMTRACE_NOEXCEPT;
SHMTRACE_EXPORT void shmtrace_heartbeat_slowly(uint64_t now) SHMTRACE_NOEXCEPT;
SHMTRACE_EXPORT uint64_t shmtrace_monotonic_ns(void) SHMTRACE_NOEXCEPT;

/* The clock that stamps events, for an event's `tsc` field. */
SHMTRACE_INLINE uint64_t shmtrace_now(void) SHMTRACE_NOEXCEPT {
  return SHMTRACE_UNLIKELY(shmtrace_clock_is_monotonic) ? shmtrace_monotonic_ns()
                                                        : shmtrace_read_counter();
}

/* The tracepoint's switch, widened like the key; 0 if it is off. */
SHMTRACE_INLINE uint64_t shmtrace_state(const struct shmtrace_tracepoint* tracepoint)
    SHMTRACE_NOEXCEPT {
  const uint64_t address = SHMTRACE_BITS_OF(tracepoint) +
                           __atomic_load_n(&tracepoint->switch_distance, __ATOMIC_ACQUIRE);
  return __atomic_load_n(SHMTRACE_POINTER_AT(const uint32_t, address), __ATOMIC_RELAXED);
}

/* Writes one event. `event->header` comes in as the tracepoint's number and the owner. */
SHMTRACE_INLINE void shmtrace_write(uint64_t state, struct shmtrace_event* event, uint64_t flags,
                                    unsigned count, unsigned strings) SHMTRACE_NOEXCEPT {
  uint64_t words = 2U + !!(flags & SHMTRACE_RECORD_OBJECT) + !!(flags & SHMTRACE_RECORD_SIZE);
#define SHMTRACE_MEASURE(i)                                                          \
  if (count > (i)) {                                                                 \
    if (SHMTRACE_IS_STRING(i) && event->args[i].bits > SHMTRACE_MAX_STRING) {        \
      event->args[i].bits = SHMTRACE_MAX_STRING;                                     \
      event->header |= SHMTRACE_RECORD_TRUNCATED;                                    \
    }                                                                                \
    words += SHMTRACE_IS_STRING(i) ? shmtrace_string_words(event->args[i].bits) : 1; \
  }
  SHMTRACE_EACH_ARG(SHMTRACE_MEASURE)
#undef SHMTRACE_MEASURE
  event->header += flags | words << SHMTRACE_RECORD_WORDS_SHIFT;

  if (SHMTRACE_LIKELY(shmtrace_this_thread.key == state)) {
    /* A handler that runs before this store finishes its event first; a later one is dropped. */
    shmtrace_this_thread.key = SHMTRACE_KEY_BUSY;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    /* The runtime grants no key unless the clock is the counter. Reading it waits for earlier
     * instructions, so it comes first. */
    if (!event->tsc) event->tsc = shmtrace_read_counter();
    uint64_t* block = shmtrace_this_thread.block;
    const uint64_t commit = *block;
    if (SHMTRACE_LIKELY(shmtrace_fits(commit, words))) {
      struct shmtrace_cursor cursor = shmtrace_put_fields(block, commit, event, flags, event->tsc);
#define SHMTRACE_PUT(i) \
  if (count > (i)) shmtrace_put_value(&cursor, event->args[i], SHMTRACE_IS_STRING(i));
      SHMTRACE_EACH_ARG(SHMTRACE_PUT)
#undef SHMTRACE_PUT
      /* Publishes the record to a reader that copies the commit word before the payload. */
      __atomic_store_n(block, shmtrace_next_commit(commit, words, cursor.sum), __ATOMIC_RELEASE);
      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      shmtrace_this_thread.key = state;
      return;
    }
    shmtrace_this_thread.key = state;
  }

  /* A copy, so that `event` never has its address taken and stays in registers above. */
  struct shmtrace_event copy;
  copy.header = event->header;
  copy.tsc = event->tsc;
  copy.object = event->object;
  copy.size = event->size;
#define SHMTRACE_COPY(i)                                    \
  if (count > (i)) copy.args[i].bits = event->args[i].bits; \
  if (SHMTRACE_IS_STRING(i)) copy.args[i].text = event->args[i].text;
  SHMTRACE_EACH_ARG(SHMTRACE_COPY)
#undef SHMTRACE_COPY
  shmtrace_write_slowly(state, &copy, count, strings);
}

/* Call once per turn of a polling loop. Writes a stall if the previous call was too long ago. */
SHMTRACE_INLINE void shmtrace_heartbeat(void) SHMTRACE_NOEXCEPT {
  if (!shmtrace_state(&shmtrace_stall_tracepoint)) {
    shmtrace_this_thread.last_heartbeat = 0; /* Time spent switched off is no stall. */
    return;
  }
  const uint64_t now = shmtrace_now();
  if (SHMTRACE_LIKELY(now - shmtrace_this_thread.last_heartbeat <=
                      shmtrace_this_thread.stall_ticks)) {
    shmtrace_this_thread.last_heartbeat = now;
  } else {
    shmtrace_heartbeat_slowly(now);
  }
}

#endif

/* Call before a polling loop sleeps on purpose, so that the next heartbeat reports no stall. */
SHMTRACE_INLINE void shmtrace_heartbeat_pause(void) SHMTRACE_NOEXCEPT {
#ifndef SHMTRACE_DISABLE
  shmtrace_this_thread.last_heartbeat = 0;
#endif
}

SHMTRACE_C99_END

#ifdef __cplusplus
}
#endif
