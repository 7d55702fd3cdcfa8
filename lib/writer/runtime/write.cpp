// The out-of-line part of a tracepoint.
#include <utility>

#include "shared/control/area.hpp"
#include "writer/runtime/attach.hpp"
#include "writer/runtime/checks.hpp"

namespace shmtrace::runtime {
namespace {

using abi::shared;

/// Stands in for the open block to send the next event out of line.
constinit std::uint64_t full_block = SHMTRACE_COMMIT_WORDS_MASK;

bool has_unnoted_drops(const Writer& writer) noexcept {
  return static_cast<std::uint32_t>(__atomic_load_n(&writer.dropped, __ATOMIC_RELAXED)) !=
         writer.header.dropped_before;
}

/// A signal handler has interrupted an event. The drop takes its place in time when the thread's
/// next event opens a new block.
[[gnu::cold]] void drop_nested(abi::Switch state) noexcept {
  if ((state & abi::kEnabled) == 0) return;
  ThreadState& thread = this_thread();
  Writer* writer = thread.writer;
  if (writer == nullptr) {
    __atomic_fetch_add(&thread.early_drops, 1, __ATOMIC_RELAXED);
  } else if (!control::is_muted(writer->session->head->control.settings,
                                writer->header.thread.lcore)) {
    __atomic_fetch_add(&writer->dropped, 1, __ATOMIC_RELAXED);
    shared(writer->slot->dropped).fetch_add(1, std::memory_order_relaxed);
    shmtrace_this_thread.block = &full_block;
  }
}

/// Returns the thread's ring, or null once the event has been counted as dropped.
[[gnu::cold]] Writer* find_ring(abi::Switch state) noexcept {
  ThreadState& thread = this_thread();
  const Session* session = process().session.load(std::memory_order_acquire);
  if (session == nullptr || thread.session != session || shmtrace_now() >= thread.retry_tsc) {
    attach_thread();
  }
  if (thread.writer == nullptr && (state & abi::kEnabled) != 0) count_ringless_drops(1);
  return thread.writer;
}

/// Stores the event in a block that has room for it.
[[gnu::always_inline]] inline void put_record(std::uint64_t* block, const shmtrace_event& event,
                                              unsigned count, unsigned strings,
                                              std::uint64_t tsc) noexcept {
  const std::uint64_t header = event.header;
  const std::uint64_t commit = *block;
  shmtrace_cursor cursor = shmtrace_put_fields(block, commit, &event, header, tsc);
#pragma GCC unroll 8
  for (unsigned i = 0; i < SHMTRACE_MAX_ARGS; ++i) {
    if (i == count) break;
    shmtrace_put_value(&cursor, event.args[i], (strings >> i) & 1);
  }
  __atomic_store_n(block, shmtrace_next_commit(commit, abi::record_words(header), cursor.sum),
                   __ATOMIC_RELEASE);
}

void append(Writer& writer, const Pending& pending) noexcept {
  const shmtrace_event& event = pending.event;
  if (shmtrace_fits(writer.open_block->header.commit, abi::record_words(event.header)) == 0 ||
      has_unnoted_drops(writer)) {
    open_next_block(writer);
  }
  put_record(reinterpret_cast<std::uint64_t*>(writer.open_block), event, pending.count,
             pending.strings, event.tsc != 0 ? event.tsc : shmtrace_now());
}

bool is_wanted(Writer& writer, abi::Switch state, const Pending& pending) noexcept {
  const std::uint32_t filter = abi::filter_of(state);
  return filter == 0 || accepts(writer, filter, state, pending);
}

void write_with_triggers(Writer& writer, abi::Switch state, const Pending& pending) noexcept {
  abi::Head& head = *writer.session->head;
  abi::Settings& settings = head.control.settings;
  const bool turns_on = fires(writer, abi::Action::trace_on, state, pending);
  if (turns_on) log_trigger(writer, abi::Action::trace_on);
  const bool is_on = turns_on || shared(settings.is_off).load(std::memory_order_relaxed) == 0;
  const bool turns_off = !turns_on && fires(writer, abi::Action::trace_off, state, pending);
  const bool writes = is_on && (state & abi::kEnabled) != 0 && is_wanted(writer, state, pending);
  // The other threads stop before this event is stamped and start after it, so that it is the
  // last one or the first.
  if (turns_off) control::publish(settings, head.switches);
  if (writes) append(writer, pending);
  if (turns_on) control::publish(settings, head.switches);
  if (turns_off) log_trigger(writer, abi::Action::trace_off);
}

/// What a switch says about everything but its own tracepoint.
constexpr abi::Switch plain_part(abi::Switch state) noexcept {
  return state & ~(abi::kFilterMask | abi::kTriggered);
}

/// For the first event after an attachment or a change of the settings, and for triggers. Returns
/// the thread's next key.
[[gnu::noinline]] std::uint64_t write_after_checking(abi::Switch state,
                                                     const Pending& pending) noexcept {
  // Pairs with publish(): the settings are at least as new as the switch.
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  Writer* writer = this_thread().writer;
  if (writer == nullptr || writer->session != process().session.load(std::memory_order_acquire)) {
    writer = find_ring(state);
    if (writer == nullptr) return 0;
    // Attaching is slow, and a forked child has just got switches of its own.
    if (abi::filter_of(state) != 0 || (state & abi::kTriggered) != 0) {
      state = shared(writer->session->head->switches[pending.id()]).load();
    }
  }
  abi::Settings& settings = writer->session->head->control.settings;
  if (control::is_muted(settings, writer->header.thread.lcore)) return 0;
  if ((state & abi::kTriggered) != 0) {
    write_with_triggers(*writer, state, pending);
  } else if ((state & abi::kEnabled) != 0 && shared(settings.is_off).load() == 0 &&
             is_wanted(*writer, state, pending)) {
    append(*writer, pending);
  }
  const bool may_skip_checks =
      shmtrace_clock_is_monotonic == 0 && state != 0 && shared(settings.is_off).load() == 0;
  return may_skip_checks ? plain_part(state) | abi::kEnabled : 0;
}

void begin_event() noexcept {
  shmtrace_this_thread.key = SHMTRACE_KEY_BUSY;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

void end_event(std::uint64_t key) noexcept {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  shmtrace_this_thread.key = key;
}

// These end an event that has begun. They are tail calls, which keeps the path of a filtered
// event free of saved registers.

[[gnu::noinline]] void finish_unchecked(abi::Switch state, const shmtrace_event& event,
                                        unsigned count, unsigned strings) noexcept {
  end_event(write_after_checking(state, {event, count, strings}));
}

[[gnu::noinline]] void finish_undecided(abi::Switch state, const shmtrace_event& event,
                                        unsigned count, unsigned strings) noexcept {
  Writer& writer = *this_thread().writer;
  const Pending pending{event, count, strings};
  if (is_wanted(writer, state, pending)) append(writer, pending);
  end_event(state & ~abi::kFilterMask);
}

[[gnu::noinline]] void finish_accepted(abi::Switch key, const shmtrace_event& event, unsigned count,
                                       unsigned strings) noexcept {
  std::uint64_t* block = shmtrace_this_thread.block;
  if (strings != 0 || shmtrace_fits(*block, abi::record_words(event.header)) == 0) {
    return finish_undecided(key, event, count, strings);
  }
  put_record(block, event, count, 0, event.tsc != 0 ? event.tsc : shmtrace_read_counter());
  end_event(key);
}

[[gnu::noinline, gnu::flatten]] void finish_in_next_block(abi::Switch key,
                                                          const shmtrace_event& event,
                                                          unsigned count) noexcept {
  Writer& writer = *this_thread().writer;
  open_next_block(writer);
  put_record(reinterpret_cast<std::uint64_t*>(writer.open_block), event, count, 0,
             event.tsc != 0 ? event.tsc : shmtrace_read_counter());
  end_event(key);
}

[[gnu::noinline]] void finish_filtered(abi::Switch state, const shmtrace_event& event,
                                       unsigned count, unsigned strings) noexcept {
  const std::uint8_t verdict = judge_quickly(*this_thread().writer, state, event);
  if (verdict == abi::kReject) return end_event(state & ~abi::kFilterMask);
  if (verdict == kUndecided) return finish_undecided(state, event, count, strings);
  finish_accepted(state & ~abi::kFilterMask, event, count, strings);
}

}  // namespace

void write_event(abi::Switch state, const shmtrace_event& event, unsigned count,
                 unsigned strings) noexcept {
  if (shmtrace_this_thread.key != state) [[unlikely]] {
    return shmtrace_write_slowly(state, &event, count, strings);
  }
  begin_event();
  const std::uint64_t tsc = event.tsc != 0 ? event.tsc : shmtrace_read_counter();
  std::uint64_t* block = shmtrace_this_thread.block;
  if (shmtrace_fits(*block, abi::record_words(event.header)) == 0) [[unlikely]] {
    return finish_undecided(state, event, count, strings);
  }
  put_record(block, event, count, strings, tsc);
  end_event(state);
}

void open_next_block(Writer& writer, bool is_new_thread) noexcept {
  abi::BlockHeader& header = writer.header;
  abi::Block* block = writer.blocks;
  if (writer.open_block != nullptr) {
    header.events_before += abi::committed_records(writer.open_block->header.commit);
    if (writer.open_block + 1 != writer.blocks + writer.block_count) block = writer.open_block + 1;
  }
  writer.open_block = block;
  // Before the drops are read, so that a handler which comes later leaves `full_block` in place.
  shmtrace_this_thread.block = reinterpret_cast<std::uint64_t*>(block);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  const auto dropped =
      static_cast<std::uint32_t>(__atomic_load_n(&writer.dropped, __ATOMIC_RELAXED));
  if (dropped != header.dropped_before)
      [[unlikely]] {  // A needless store would stall the checksum.
    header.events_before += dropped - std::exchange(header.dropped_before, dropped);
  }
  ++header.position;
  if (is_new_thread) {
    ++header.generation;
    header.thread_base = header.events_before;
  }
  abi::reopen(*writer.slot, *block, header);
  __builtin_prefetch(block + 1, 1, 2);  // Events fetch the rest of it.
}

}  // namespace shmtrace::runtime

void shmtrace_write_slowly(std::uint64_t wide_state, const shmtrace_event* event, unsigned count,
                           unsigned strings) noexcept {
  using namespace shmtrace;
  using namespace shmtrace::runtime;
  const auto state = static_cast<abi::Switch>(wide_state);
  const std::uint64_t key = shmtrace_this_thread.key;
  if (key == 0 || key != (state & ~abi::kFilterMask)) [[unlikely]] {
    if (key == SHMTRACE_KEY_BUSY) return drop_nested(state);
    begin_event();
    return finish_unchecked(state, *event, count, strings);
  }
  // The thread has checked this generation already: only a filter or a full block is left.
  begin_event();
  const Writer& writer = *this_thread().writer;
  // Program 0, which stands for no filter, is never prepared.
  if (!is_prepared(writer, state)) [[unlikely]] {
    if (key == state && strings == 0) return finish_in_next_block(state, *event, count);
    return finish_undecided(state, *event, count, strings);
  }
  if (const Step& first = writer.steps[abi::filter_of(state)][0]; first.is_integer) [[likely]] {
    const std::uint8_t next = after_integer(first, *event);
    if (next == abi::kReject) [[likely]] {
      return end_event(key);
    }
    if (next == abi::kAccept) {
      return finish_accepted(static_cast<abi::Switch>(key), *event, count, strings);
    }
  }
  finish_filtered(state, *event, count, strings);
}

void shmtrace_heartbeat_slowly(std::uint64_t now) noexcept {
  using namespace shmtrace::runtime;
  const std::uint64_t last = std::exchange(shmtrace_this_thread.last_heartbeat, now);
  const std::uint64_t threshold = process().stall_ticks.load(std::memory_order_relaxed);
  shmtrace_this_thread.stall_ticks = threshold;
  // `last` is 0 after a pause, and may be ahead if the thread has moved to another CPU.
  if (last < process().start_tsc.load(std::memory_order_relaxed) || now < last ||
      now - last <= threshold) {
    return;
  }
  const std::uint64_t state = shmtrace_state(&shmtrace_stall_tracepoint);
  if (state == 0) return;
  shmtrace_event event{SHMTRACE_ID_STALL, now, 0, 0, {{now - last, nullptr}}};
  shmtrace_write(state, &event, 0, 1, 0);
  shmtrace_this_thread.last_heartbeat = shmtrace_now();  // Writing may have attached the thread.
}
