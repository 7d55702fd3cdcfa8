#include "writer/runtime/fork.hpp"

#include <sys/mman.h>

#include <optional>

#include "shared/control/area.hpp"
#include "writer/runtime/segment_file.hpp"
#include "writer/runtime/writer.hpp"

namespace shmtrace::runtime {
namespace {

std::optional<SegmentLock> lock_across_fork;

/// The settings are copied before the fork, since the parent may change them right after it.
void before_fork() noexcept {
  Process& state = process();
  state.registry_mutex.lock();
  lock_across_fork.emplace();
  if (const Session* session = state.session.load()) {
    control::copy_shared(*state.inherited_settings, session->head->control.settings);
  }
}

void unlock_after_fork() noexcept {
  lock_across_fork.reset();
  process().registry_mutex.unlock();
}

/// Or the child would keep the parent's space in /dev/shm allocated after `shmtrace clean`.
void unmap_parent(Session& session) noexcept {
  session.liveness_page = nullptr;  // It was not inherited, and the address may be another's now.
  close_file(session);
  for (std::uint32_t i = 0; i < session.rings; ++i) {
    munmap(session.writers[i]->blocks, session.writers[i]->block_count * sizeof(abi::Block));
    munmap(session.writers[i], sizeof(Writer));
  }
  for (std::uint32_t i = 0; i < session.stacks; ++i) {
    munmap(session.stack_users[i].area, sizeof(abi::StackArea));
  }
  munmap(session.head, abi::rings_offset(session.config.identity));
}

void in_child() noexcept {
  Process& state = process();
  const std::uint16_t label = this_thread().label;
  shmtrace_this_thread = {};
  this_thread().label = label;
  state.drops_without_session = 0;
  state.next_creation_ns = 0;
  state.config.identity.shm_id = -1;
  if (Session* session = state.session.exchange(nullptr)) {
    if (map_switches(-1)) control::publish(*state.inherited_settings, *state.switches);
    unmap_parent(*session);
  }
  unlock_after_fork();
}

}  // namespace

void install_fork_handlers() noexcept { pthread_atfork(before_fork, unlock_after_fork, in_child); }

}  // namespace shmtrace::runtime
