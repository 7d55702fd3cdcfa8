#include "writer/runtime/session.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "shared/control/area.hpp"
#include "writer/runtime/attach.hpp"
#include "writer/runtime/hooks.hpp"
#include "writer/runtime/segment_file.hpp"

namespace shmtrace::runtime {
namespace {

constexpr std::uint64_t kShareOfFileSystem = 32;

void inherit_settings(abi::Head& head, const abi::Settings& inherited) noexcept {
  abi::Settings& settings = head.control.settings;
  settings = inherited;
  control::publish(settings, head.switches);
  if (settings.doubtful_types != 0) {
    control::append(head.control.changes, head.header.identity.start.tsc, {},
                    settings.doubtful_types, "filters inherited from the parent process");
  }
}

}  // namespace

Session* prepare_session() noexcept {
  Process& state = process();
  auto* session = static_cast<Session*>(map_private(sizeof(Session)));
  if (session == nullptr) return nullptr;
  session->config = state.config;
  abi::Identity& identity = session->config.identity;
  identity.pid = static_cast<std::uint32_t>(getpid());
  if (const int error = create_file(*session)) {
    munmap(session, sizeof(Session));
    errno = error;
    return nullptr;
  }
  session->default_ring_limit = space_in(state.config.directory).total / kShareOfFileSystem;
  identity.device = session->file.st_dev;
  identity.inode = session->file.st_ino;
  identity.checksum = abi::checksum_of(identity);

  abi::Head& head = *session->head;
  head.header.magic = abi::kSegmentMagic;
  head.header.major = abi::kSegmentMajor;
  head.header.minor = abi::kSegmentMinor;
  head.header.identity = identity;
  std::ranges::copy(state.catalog, head.catalog.begin());
  head.header.progress.catalog_bytes = state.catalog.size();
  std::ranges::copy(state.owners, session->owners);
  head.header.progress.owners = static_cast<std::uint32_t>(state.owners.size());
  head.header.progress.owner_changes = 1;
  // Threads still hold keys of the previous segment, which must match no switch of this one.
  head.control.settings.generation = state.last_generation + 1;
  return session;
}

void discard_session(Session& session) noexcept {
  discard_file(session);
  munmap(&session, sizeof(Session));
}

int launch_session(Session& session) noexcept {
  copy_modules(*session.head);
  int error = publish_file(session);
  if (error == 0) {
    // A thread that finds a switch on before the session is stored waits for the SegmentLock.
    error = map_switches(session.fd) ? 0 : errno;
  }
  if (error != 0) {
    discard_session(session);
    return error;
  }
  process().session.store(&session, std::memory_order_release);
  return 0;
}

Session* current_session() noexcept {
  Process& state = process();
  Session* session = state.session.load(std::memory_order_relaxed);
  if (session != nullptr || !state.is_started || system_ns() < state.next_creation_ns) {
    return session;
  }
  session = prepare_session();
  if (session != nullptr) {
    inherit_settings(*session->head, *state.inherited_settings);
    if (launch_session(*session) == 0) return session;
  }
  state.next_creation_ns = system_ns() + kRetryNs;
  return nullptr;
}

}  // namespace shmtrace::runtime
