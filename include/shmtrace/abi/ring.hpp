// A ring of blocks, and the slot that says where it is.
#pragma once

#include <shmtrace/abi/record.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

namespace shmtrace::abi {

/// Shared structures hold plain integers, so that a private copy has the same type as the
/// original. Whoever touches the shared one goes through this.
template <class T>
[[nodiscard]] std::atomic_ref<T> shared(T& value) noexcept {
  static_assert(std::atomic_ref<T>::is_always_lock_free);
  return std::atomic_ref<T>(value);
}

/// The checksum of a structure that is read while it may be rewritten.
[[nodiscard]] inline std::uint64_t checksum(const void* data, std::size_t bytes) noexcept {
  std::uint64_t state = 1;  // Not 0, so that zeroed memory never passes.
#pragma GCC unroll 8
  for (std::size_t at = 0; at < bytes; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(data) + at, bytes - at < 8 ? bytes - at : 8);
    state = shmtrace_mix(state, word);
  }
  return state;
}

/// For a structure whose first word is the checksum of the rest.
template <class T>
[[nodiscard]] std::uint64_t checksum_of(const T& entry) noexcept {
  return checksum(reinterpret_cast<const char*>(&entry) + 8, sizeof entry - 8);
}

/// Lcores are below this. A thread that chose none is labelled kMaxLcores + its slot.
inline constexpr std::uint32_t kMaxLcores = 4096;
inline constexpr std::uint16_t kNoCpu = 0xffff;

struct ThreadIdentity {
  std::uint32_t tid;
  std::uint16_t lcore;
  std::uint16_t cpu;  ///< The one CPU that the thread was pinned to when it attached, or kNoCpu.
  std::array<char, 16> name;
};

/// One thread fills a block. Any number of processes copy it, and none of them stores to it.
///
/// Invariant: the commit word's checksum covers the rest of this header and every committed word.
/// A copy that matches it is therefore whole, in whatever order its bytes were read.
struct BlockHeader {
  std::uint64_t commit;
  std::uint64_t position;        ///< In the ring's history, from 1. Zero while the block is reset.
  std::uint64_t events_before;   ///< Written or dropped in this ring, by all its threads so far.
  std::uint64_t thread_base;     ///< `events_before` of this thread's first block.
  std::uint32_t dropped_before;  ///< RingSlot::dropped as far as `events_before` includes it.
  std::uint32_t generation;      ///< Counts the threads that have had this ring, from 1.
  ThreadIdentity thread;
};

struct Block {
  BlockHeader header;
  std::array<std::uint64_t, SHMTRACE_BLOCK_PAYLOAD_WORDS> payload;
};
static_assert(sizeof(BlockHeader) == 64 && sizeof(Block) == 4096);

/// The commit word of a block with this header and no record.
[[nodiscard]] inline std::uint64_t empty_commit(const BlockHeader& header) noexcept {
  return checksum_of(header) & ~std::uint64_t{SHMTRACE_COMMIT_COUNTS_MASK};
}
[[nodiscard]] constexpr std::uint64_t committed_words(std::uint64_t commit) noexcept {
  return commit & SHMTRACE_COMMIT_WORDS_MASK;
}
[[nodiscard]] constexpr std::uint64_t committed_records(std::uint64_t commit) noexcept {
  return (commit & SHMTRACE_COMMIT_COUNTS_MASK) / SHMTRACE_COMMIT_ONE_RECORD;
}
[[nodiscard]] constexpr std::uint64_t record_words(std::uint64_t header) noexcept {
  return (header >> SHMTRACE_RECORD_WORDS_SHIFT) & SHMTRACE_RECORD_WORDS_MASK;
}

/// If a private copy of a block is whole: the time of its last record, or 0 if it has none.
[[nodiscard]] inline std::optional<std::uint64_t> verify(const Block& copy) noexcept {
  const std::uint64_t used = committed_words(copy.header.commit);
  if (used > copy.payload.size() || copy.header.position == 0) return std::nullopt;
  std::uint64_t commit = empty_commit(copy.header);
  std::uint64_t tsc = 0;
  const std::uint64_t* const end = copy.payload.data() + used;
  for (const std::uint64_t* record = copy.payload.data(); record < end;) {
    const std::uint64_t words = record_words(record[0]);
    if (words < 2 || words > static_cast<std::uint64_t>(end - record)) return std::nullopt;
    tsc = record[1];
    std::uint64_t sum = record[0] + tsc;
    for (std::uint64_t at = 2; at < words; ++at) {
      sum += record[at];
      __asm__("");  // Setting up a vector loop would cost more than these few words.
    }
    commit = shmtrace_next_commit(commit, words, sum);
    record += words;
  }
  return commit == copy.header.commit ? std::optional(tsc) : std::nullopt;
}

/// Readers poll this cache line instead of the open block. Only the ring's thread stores to it.
struct alignas(64) RingSlot {
  std::uint64_t head;           ///< Position of the open block. Those before it are sealed.
  std::uint64_t events_before;  ///< Of the open block, in case a copy catches that block torn.
  std::uint64_t dropped;        ///< Events that interrupted another event of their thread.
  std::uint64_t blocks;         ///< Position p is block (p - 1) % blocks.
  std::uint64_t offset;         ///< Of block 0 in the file. Stored last; 0 means no ring.
};
static_assert(sizeof(RingSlot) == 64);

/// Gives `block` a new header and discards its records. Async-signal-safe.
inline void reopen(RingSlot& slot, Block& block, const BlockHeader& header) noexcept {
  // (A) Seals the previous block, and announces the overwrite before making it.
  shared(slot.events_before).store(header.events_before, std::memory_order_relaxed);
  shared(slot.head).store(header.position, std::memory_order_release);
  shared(block.header.position).store(0, std::memory_order_relaxed);
  // (B) A reader that sees any later store also sees (A) when it loads `head` after its copy.
  __atomic_thread_fence(__ATOMIC_RELEASE);
  block.header.events_before = header.events_before;
  block.header.thread_base = header.thread_base;
  block.header.dropped_before = header.dropped_before;
  block.header.generation = header.generation;
  block.header.thread = header.thread;
  shared(block.header.commit).store(empty_commit(header), std::memory_order_relaxed);
  // (C) Last, so that a writer killed in between leaves a block that claims no position.
  shared(block.header.position).store(header.position, std::memory_order_release);
}

}  // namespace shmtrace::abi
