// Owners: a slot and a generation each, kept by the process and mirrored into its segment.
#include <algorithm>

#include "base/strings.hpp"
#include "shared/control/area.hpp"
#include "writer/runtime/options.hpp"
#include "writer/runtime/process.hpp"
#include "writer/runtime/registry.hpp"
#include "writer/runtime/status.hpp"

namespace shmtrace::runtime {
namespace {

std::uint32_t type_number(const shmtrace_owner_type* type) {
  require_name("an owner type", type != nullptr ? type->name : nullptr);
  require_prefix(type->name, type->prefix);
  std::vector<catalog::NamedType>& types = process().owner_types;
  const catalog::NamedType wanted{type->name, type->prefix};
  const auto number =
      static_cast<std::uint32_t>(std::ranges::find(types, wanted) - types.begin()) + 1;
  if (number <= types.size()) return number;
  if (number == abi::kOwnerTypes) {
    throw Error("the process has " + std::to_string(types.size()) +
                " owner types, which is the limit");
  }
  ByteWriter fields;
  encode(fields.number(number), wanted);
  add_to_catalog(catalog::EntryKind::owner_type, fields);
  types.push_back(wanted);
  return number;
}

/// An unused slot if there is one, so that old events keep their descriptions for longest.
std::optional<std::uint32_t> take_slot() {
  Process& state = process();
  const std::uint32_t limit =
      state.is_started ? state.config.identity.max_owners : kDefaultMaxOwners;
  if (state.owners.size() >= limit && !state.free_owners.empty()) {
    const std::uint32_t slot = state.free_owners.front();
    state.free_owners.pop_front();
    return slot;
  }
  if (state.owners.size() >= (state.is_started ? limit : abi::kMaxOwners)) return std::nullopt;
  make_room(state.owners, 1);
  state.is_owner_alive.push_back(false);
  const SegmentLock lock;
  state.owners.emplace_back();
  return state.owners.size() - 1;
}

shmtrace_owner create_owner(std::uint32_t type, std::string_view description) {
  Process& state = process();
  const std::optional<std::uint32_t> slot = take_slot();
  if (!slot) {
    add_note("all " + std::to_string(state.owners.size()) +
             " owners were in use, so some have no description; raise max_owners");
    return abi::owner_handle(type, 0, abi::kMaxOwners);
  }
  const abi::OwnerEntry& previous = state.owners[*slot];
  const std::uint32_t generation =
      previous.handle == 0 ? 0 : abi::owner_generation(previous.handle) + 1;
  abi::OwnerEntry entry{};
  // Once generations wrap, only the time tells this owner from an old one with its handle.
  if (previous.since != 0 || generation == abi::kOwnerGenerations) entry.since = shmtrace_now();
  entry.handle = abi::owner_handle(type, generation, *slot);
  set_field_text(entry.description, description);
  entry.length = static_cast<std::uint32_t>(field_text(entry.description).size());
  entry.checksum = abi::checksum_of(entry);
  state.is_owner_alive[*slot] = true;

  const SegmentLock lock;
  state.owners[*slot] = entry;
  if (const Session* session = state.session.load()) {
    abi::Progress& progress = session->head->header.progress;
    control::copy_shared(session->owners[*slot], entry);
    abi::shared(progress.owners).store(static_cast<std::uint32_t>(state.owners.size()));
    abi::shared(progress.owner_changes).fetch_add(1);
  }
  return entry.handle;
}

}  // namespace
}  // namespace shmtrace::runtime

shmtrace_owner shmtrace_owner_create(const shmtrace_owner_type* type,
                                     const char* description) noexcept {
  using namespace shmtrace::runtime;
  shmtrace_owner owner = 0;
  guarded([&] {
    const std::lock_guard lock(process().registry_mutex);
    try {
      owner = create_owner(type_number(type), or_empty(description));
    } catch (const shmtrace::Error& error) {
      add_note(std::string("some events lack their owner: ") + error.what());
      throw;
    }
  });
  return owner;
}

void shmtrace_owner_release(shmtrace_owner owner) noexcept {
  using namespace shmtrace::runtime;
  if (owner == 0) return;
  guarded([&] {
    Process& state = process();
    const std::lock_guard lock(state.registry_mutex);
    const std::uint32_t slot = shmtrace::abi::owner_slot(owner);
    if (slot < state.owners.size() && state.owners[slot].handle == owner &&
        state.is_owner_alive[slot]) {
      state.is_owner_alive[slot] = false;
      state.free_owners.push_back(slot);
    }
  });
}
