#include "writer/runtime/attach.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/strings.hpp"
#include "shared/catalog/ringless.hpp"
#include "writer/runtime/hooks.hpp"
#include "writer/runtime/segment_file.hpp"
#include "writer/runtime/session.hpp"
#include "writer/runtime/status.hpp"

namespace shmtrace::runtime {
namespace {

using abi::shared;

constexpr std::uint64_t kLcoreRingBytes = 16 << 20;
constexpr std::uint64_t kOtherRingBytes = 1 << 20;
/// Rings of exited threads are left alone until this many wait, so thread churn stays bounded.
constexpr std::uint32_t kSpareRings = 16;

std::uint64_t blocks_wanted(const Session& session) noexcept {
  std::uint64_t bytes = session.config.ring_size;
  if (bytes == 0) {
    bytes = std::min(this_thread().label != 0 ? kLcoreRingBytes : kOtherRingBytes,
                     session.default_ring_limit);
  }
  return std::max(bytes, kLeastRingBytes) / sizeof(abi::Block);
}

/// Takes the ring released longest ago among those that `suits`, if at least `least` wait.
template <class Suits>
Writer* take_released(Session& session, std::uint32_t least, Suits suits) noexcept {
  const SegmentLock lock;
  Writer* oldest = nullptr;
  std::uint32_t waiting = 0;
  for (std::uint32_t i = 0; i < session.rings; ++i) {
    Writer* writer = session.writers[i];
    if (writer->released == 0 || !suits(*writer)) continue;
    ++waiting;
    if (oldest == nullptr || writer->released < oldest->released) oldest = writer;
  }
  if (waiting < least) return nullptr;
  oldest->released = 0;
  return oldest;
}

/// Null, with errno set, on failure; EUSERS if every slot is taken. The slow part runs unlocked.
Writer* add_ring(Session& session, std::uint64_t blocks) noexcept {
  const std::uint64_t bytes = blocks * sizeof(abi::Block);
  const std::uint64_t extent = abi::round_up(bytes, abi::kMapAlignment);
  std::uint64_t offset = 0;
  Descriptor file;
  int error = EUSERS;
  {
    const SegmentLock lock;
    if (session.rings + session.rings_under_way < session.config.identity.max_threads) {
      file = open_for_growth(session);
      error = errno;
    }
    if (file) {
      ++session.rings_under_way;
      offset = std::exchange(session.file_end, session.file_end + extent);
    }
  }
  errno = error;
  if (!file) return nullptr;

  auto* writer = static_cast<Writer*>(map_private(sizeof(Writer)));
  void* ring = writer != nullptr ? reserve_and_map(session, file.get(), offset, bytes) : nullptr;
  const SegmentLock lock;  // Its end puts errno back.
  --session.rings_under_way;
  if (ring == nullptr) {
    if (session.file_end == offset + extent) session.file_end = offset;
    if (writer != nullptr) munmap(writer, sizeof(Writer));
    return nullptr;
  }
  writer->session = &session;
  writer->slot = &session.slots[session.rings];
  writer->blocks = static_cast<abi::Block*>(ring);
  writer->block_count = blocks;
  writer->slot->blocks = blocks;
  shared(writer->slot->offset).store(offset, std::memory_order_release);
  session.writers[session.rings++] = writer;
  shared(session.head->header.progress.rings).store(session.rings, std::memory_order_release);
  return writer;
}

void note_ringless(Session& session, std::uint64_t wanted_bytes, int error) noexcept {
  ThreadState& thread = this_thread();
  const abi::Identity& identity = session.config.identity;
  thread.retry_tsc = shmtrace_now() + identity.tsc_rate * (kRetryNs / kNsPerSecond);
  const SegmentLock lock;
  if (thread.ringless != 0) return;
  if (session.ringless < abi::kRinglessEntries) {
    abi::Ringless& entry = session.head->ringless[session.ringless];
    entry.wanted_bytes = error == EUSERS ? 0 : wanted_bytes;
    entry.free_bytes = space_in(session.config.directory).free;
    entry.error = static_cast<std::uint64_t>(error);
    entry.thread = identify((identity.max_threads + session.ringless) % abi::kMaxLcores);
    if (++session.ringless == abi::kRinglessEntries) {
      entry.thread = {0, 2 * abi::kMaxLcores - 1, abi::kNoCpu, {}};
      set_field_text(entry.thread.name, "(others)");
    }
    shared(session.head->header.progress.ringless)
        .store(session.ringless, std::memory_order_release);
  }
  thread.ringless = static_cast<std::uint16_t>(session.ringless);
}

void release_ring() noexcept {
  Writer* writer = std::exchange(this_thread().writer, nullptr);
  if (writer == nullptr) return;
  // Drops that no block has noted yet must stay with this thread.
  if (static_cast<std::uint32_t>(writer->dropped) != writer->header.dropped_before) {
    open_next_block(*writer);
  }
  const SegmentLock lock;
  writer->released = ++writer->session->releases;
}

Error ringless_error(const Session& session) {
  const abi::Ringless& entry = session.head->ringless[this_thread().ringless - 1];
  return Error(catalog::describe_ringless(entry, session.config.identity),
               static_cast<int>(entry.error));
}

}  // namespace

abi::ThreadIdentity identify(std::uint32_t unlabelled_number) noexcept {
  const std::uint16_t label = this_thread().label;
  abi::ThreadIdentity identity{};
  identity.tid = static_cast<std::uint32_t>(gettid());
  identity.lcore =
      static_cast<std::uint16_t>(label != 0 ? label - 1 : abi::kMaxLcores + unlabelled_number);
  cpu_set_t allowed;
  const bool is_pinned =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) == 1;
  identity.cpu = is_pinned ? static_cast<std::uint16_t>(sched_getcpu()) : abi::kNoCpu;
  prctl(PR_GET_NAME, identity.name.data());
  return identity;
}

void attach_thread() noexcept {
  const Uninterrupted uninterrupted;
  ThreadState& thread = this_thread();
  release_ring();
  Session* session = nullptr;
  {
    const SegmentLock lock;
    session = current_session();
  }
  if (session != thread.session) thread.ringless = 0;
  thread.session = session;
  if (session == nullptr) return;

  const std::uint64_t blocks = blocks_wanted(*session);
  Writer* writer = take_released(*session, kSpareRings,
                                 [&](const Writer& each) { return each.block_count == blocks; });
  if (writer == nullptr) writer = add_ring(*session, blocks);
  const int error = errno;
  if (writer == nullptr) writer = take_released(*session, 1, [](const Writer&) { return true; });
  if (writer == nullptr) return note_ringless(*session, blocks * sizeof(abi::Block), error);

  writer->header.thread = identify(static_cast<std::uint32_t>(writer->slot - session->slots));
  if (thread.label != 0) {
    const std::uint32_t lcore = thread.label - 1U;
    shared(session->head->used_lcores[lcore / 64]).fetch_or(std::uint64_t{1} << (lcore % 64));
  }
  relabel_stack_area(*session, writer->header.thread);
  open_next_block(*writer, true);
  writer->dropped +=
      std::exchange(thread.early_drops, 0) + process().drops_without_session.exchange(0);
  shared(writer->slot->dropped).store(writer->dropped, std::memory_order_relaxed);
  thread.writer = writer;
  shmtrace_this_thread.stall_ticks = session->config.identity.stall_ticks;
  pthread_setspecific(process().thread_exit_key, writer);
}

void count_ringless_drops(std::uint64_t events) noexcept {
  ThreadState& thread = this_thread();
  events += __atomic_exchange_n(&thread.early_drops, 0, __ATOMIC_RELAXED);
  if (thread.session == nullptr) {
    // A child that could not create its segment yet. If the tracer has stopped, start resets this.
    process().drops_without_session += events;
    return;
  }
  abi::Ringless& entry = thread.session->head->ringless[thread.ringless - 1];
  const std::uint64_t now = shmtrace_now();
  std::uint64_t never = 0;
  shared(entry.first_tsc).compare_exchange_strong(never, now);
  shared(entry.last_tsc).store(now, std::memory_order_relaxed);
  shared(entry.dropped).fetch_add(events, std::memory_order_release);
}

void detach_thread() noexcept {
  const Uninterrupted uninterrupted;
  release_ring();
  this_thread().session = nullptr;
  shmtrace_this_thread.key = 0;
}

}  // namespace shmtrace::runtime

int shmtrace_attach_thread(unsigned lcore) noexcept {
  using namespace shmtrace;
  using namespace shmtrace::runtime;
  return guarded([&] {
    if (lcore >= abi::kMaxLcores) {
      throw Error("lcore " + std::to_string(lcore) + " is not below " +
                  std::to_string(abi::kMaxLcores) + ", so the thread keeps its label");
    }
    const Uninterrupted uninterrupted;
    ThreadState& thread = this_thread();
    const bool is_current = thread.writer != nullptr && thread.session == process().session.load();
    if (is_current && thread.label == lcore + 1) return;
    if (thread.label != lcore + 1) thread.ringless = 0;
    thread.label = static_cast<std::uint16_t>(lcore + 1);
    shmtrace_this_thread.key = SHMTRACE_KEY_BUSY;
    runtime::attach_thread();
    shmtrace_this_thread.key = 0;
    if (thread.writer == nullptr && thread.session != nullptr)
      throw ringless_error(*thread.session);
  });
}
