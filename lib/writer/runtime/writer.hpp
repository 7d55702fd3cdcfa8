// The private side of one ring, and of the thread that has it.
#pragma once

#include <shmtrace/detail/write.h>
#include <shmtrace/abi/segment.hpp>

#include <array>
#include <cstdint>

#include "writer/runtime/process.hpp"

namespace shmtrace::runtime {

/// Whether a comparison of the owner's description held, so that each owner is matched only once.
struct OwnerVerdict {
  std::uint32_t owner;
  std::uint16_t step;
  bool holds;
};

/// A program's instruction, prepared so that most events are judged without a call.
struct Step {
  // An integer comparison holds if (value & mask) - low <= width, modulo 2^64.
  std::uint64_t mask;
  std::uint64_t low;
  std::uint64_t width;
  std::uint8_t offset;  ///< Of the value in shmtrace_event.
  bool is_integer;
  std::uint8_t if_true;
  std::uint8_t if_false;
  std::uint16_t number;  ///< Unique within the writer, from 1.
};

/// Belongs to one thread at a time, and passes to the next under the SegmentLock.
struct Writer {
  Session* session;
  abi::RingSlot* slot;
  abi::Block* blocks;
  std::uint64_t block_count;
  abi::Block* open_block;
  abi::BlockHeader header;  ///< Of the open block.
  std::uint64_t dropped;    ///< Signal handlers raise it.
  std::uint64_t released;   ///< When its last thread left, counted in releases; 0 while in use.

  /// Verified copies of the programs, and for each the generation that it was copied under, + 1.
  std::array<std::uint32_t, abi::kPrograms> program_versions;
  std::array<OwnerVerdict, 256> owner_verdicts;
  std::array<abi::Program, abi::kPrograms> programs;
  std::array<std::array<Step, abi::kMaxComparisons>, abi::kPrograms> steps;
};

/// What the runtime keeps in shmtrace_thread::opaque.
struct [[gnu::may_alias]] ThreadState {
  Writer* writer;
  Session* session;           ///< That `writer` or `ringless` belongs to.
  std::uint64_t retry_tsc;    ///< When a thread without a ring may try for one again.
  std::uint16_t label;        ///< The lcore from attach_thread(), + 1.
  std::uint16_t ringless;     ///< Its entry, + 1.
  std::uint32_t early_drops;  ///< Events that interrupted this thread while it had no ring.
};
static_assert(sizeof(ThreadState) == sizeof(shmtrace_thread::opaque));

[[nodiscard]] inline ThreadState& this_thread() noexcept {
  return *reinterpret_cast<ThreadState*>(shmtrace_this_thread.opaque);
}

/// Cuts a string of the event to the limit, and returns the words that it takes.
[[nodiscard]] inline std::uint64_t fit_string(shmtrace_event& event,
                                              shmtrace_value& value) noexcept {
  if (value.bits > SHMTRACE_MAX_STRING) {
    value.bits = SHMTRACE_MAX_STRING;
    event.header |= SHMTRACE_RECORD_TRUNCATED;
  }
  return shmtrace_string_words(value.bits);
}

/// As shmtrace_write(), for a shape that is known only at run time. The header is complete.
void write_event(abi::Switch state, const shmtrace_event& event, unsigned count,
                 unsigned strings) noexcept;

/// Seals the open block and opens the next, whose header accounts for any drops since.
void open_next_block(Writer& writer, bool is_new_thread = false) noexcept;

}  // namespace shmtrace::runtime
