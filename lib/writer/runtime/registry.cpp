#include "writer/runtime/registry.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "base/strings.hpp"
#include "base/units.hpp"
#include "shared/control/rules.hpp"
#include "writer/runtime/process.hpp"
#include "writer/runtime/status.hpp"

namespace shmtrace::runtime {
namespace {

using catalog::Description;

constexpr std::size_t kMaxNotes = 32;
constexpr std::size_t kMaxNoteBytes = 480;
/// So that "the catalog is full" always fits.
constexpr std::size_t kRoomForNotes = kMaxNotes * 512;

catalog::NamedType copy_type(const shmtrace_object_type* type) {
  if (type == nullptr) throw Error("an object type is missing");
  require_name("an object type", type->name);
  require_prefix(type->name, type->prefix);
  return {type->name, type->prefix};
}

void copy_argument(const shmtrace_arg_description& from, Description& to) {
  require_name("an argument", from.name);
  if (from.type > SHMTRACE_TYPE_WAITS_FOR) throw Error("an argument has an unknown type");
  if (std::ranges::count(to.arguments, from.name, &catalog::Argument::name) != 0) {
    throw Error("two arguments are named " + in_quotes(from.name));
  }
  std::vector<catalog::Relation>& relations = from.type == SHMTRACE_TYPE_WAITS_FOR ? to.waits
                                              : from.type == SHMTRACE_TYPE_REMOTE_PARENT
                                                  ? to.remote_parents
                                                  : to.relations;
  for (const shmtrace_object_type* other : std::span(from.parents, from.parent_count)) {
    relations.push_back({static_cast<std::uint32_t>(to.arguments.size()), copy_type(other)});
  }
  if (relations.size() > UINT8_MAX) throw Error("it has more than 255 parent types");
  const auto type = from.type > SHMTRACE_TYPE_STRING ? catalog::Type::pointer
                                                     : static_cast<catalog::Type>(from.type);
  to.arguments.push_back({from.name, type, from.size});
  for (const shmtrace_enumerator& named : std::span(from.enumerators, from.enumerator_count)) {
    to.arguments.back().enumerators.push_back(
        {static_cast<std::uint64_t>(named.value), std::string(or_empty(named.name))});
  }
}

/// Logs all have one name, and the sites of a gauge or a scope may differ in a type or a parent.
bool may_share_name(const Description& one, const Description& other) {
  return one.form != catalog::Form::tracepoint && one.form == other.form &&
         (one.form == catalog::Form::log || one.group == other.group);
}

/// Conflicting definitions still register, each under its own number, so no event is lost to one.
void note_conflicts(const Description& added) {
  const Process& state = process();
  for (std::size_t index = 0; index < state.tracepoints.size(); ++index) {
    const Description& other = state.tracepoints[index];
    if (state.users[index] == 0) continue;
    if (other.name == added.name && !may_share_name(other, added)) {
      add_note("tracepoint " + in_quotes(added.name) +
               " has two conflicting definitions; both are traced under that name");
    }
    if ((other.group == added.group) != (other.group_number == added.group_number)) {
      add_note("group " + in_quotes(added.group) + " (" + std::to_string(added.group_number) +
               ") conflicts with group " + in_quotes(other.group) + " (" +
               std::to_string(other.group_number) + "); a mask or name selects both");
    }
  }
}

std::size_t add_tracepoint(Description description) {
  Process& state = process();
  const std::size_t index = state.tracepoints.size();
  description.id = static_cast<std::uint32_t>(index + SHMTRACE_ID_FIRST_USER);
  if (description.id >= abi::kMaxTracepoints) {
    throw Error("the process has " + std::to_string(index) + " tracepoints, which is the limit");
  }
  description.index_in_group = static_cast<std::uint32_t>(
      std::ranges::count(state.tracepoints, description.group, &Description::group));
  note_conflicts(description);
  ByteWriter fields;
  encode(fields, description);
  add_to_catalog(catalog::EntryKind::tracepoint, fields);
  state.tracepoints.push_back(description);
  state.users.push_back(0);
  state.by_name.emplace(description.name, index);

  // Twice at most: a child's first event may create its segment from the settings meanwhile.
  while (state.is_started) {
    Session* session = state.session.load();
    control::apply_rules(
        session != nullptr ? session->head->control.settings : *state.inherited_settings,
        *state.switches, description);
    const SegmentLock lock;
    if (state.session.load() == session) break;
  }
  return index;
}

std::size_t find_or_add(Description description) {
  const Process& state = process();
  for (auto [entry, end] = state.by_name.equal_range(description.name); entry != end; ++entry) {
    const Description& known = state.tracepoints[entry->second];
    description.id = known.id;
    description.index_in_group = known.index_in_group;
    if (description == known) return entry->second;
  }
  return add_tracepoint(std::move(description));
}

}  // namespace

Description copy_description(const shmtrace_description& from) {
  require_name("a tracepoint", from.name);
  require_name("a group", from.group != nullptr ? from.group->name : nullptr);
  if (from.group->number >= catalog::kNoGroupNumber) {
    throw Error("group " + in_quotes(from.group->name) + " has the number " +
                std::to_string(from.group->number) + ", which is not below 64");
  }
  if (from.role > SHMTRACE_ROLE_ENDS) throw Error("it has an unknown role");
  if (from.arg_count > SHMTRACE_MAX_ARGS) throw Error("it has more than 8 arguments");
  Description to;
  to.name = from.name;
  to.group = from.group->name;
  to.group_number = from.group->number;
  to.role = static_cast<catalog::Role>(from.role);
  if (to.role != catalog::Role::none) to.object = copy_type(from.object_type);
  for (const auto& argument : std::span(from.args, from.arg_count)) copy_argument(argument, to);
  if (to.role == catalog::Role::none && !to.waits.empty()) {
    throw Error("it waits for an object, but has no object of its own");
  }
  return to;
}

std::uint32_t register_tracepoint(std::string_view name,
                                  const std::function<Description()>& describe) {
  Process& state = process();
  try {
    const std::size_t index = find_or_add(describe());
    ++state.users[index];
    return state.tracepoints[index].id;
  } catch (const Error& error) {
    const std::string text =
        "tracepoint " + in_quotes(name.substr(0, 64)) + " is never traced: " + error.what();
    add_note(text);
    throw Error(text, error.code());
  }
}

void require_name(const char* what, const char* name) {
  const std::string_view text = or_empty(name);
  if (text.empty() || text.size() > SHMTRACE_MAX_STRING) {
    throw Error(std::string(what) + " needs a name of 1 to 255 bytes");
  }
}

void require_prefix(const char* name, char prefix) {
  if (std::isalpha(static_cast<unsigned char>(prefix)) == 0) {
    throw Error("the prefix of type " + in_quotes(name) + " is not a letter");
  }
}

void add_to_catalog(catalog::EntryKind kind, const ByteWriter& fields) {
  Process& state = process();
  const std::string framed = catalog::frame(make_entry(kind, fields));
  const std::size_t offset = state.catalog.size();
  const std::size_t room =
      abi::kCatalogBytes - (kind == catalog::EntryKind::note ? 0 : kRoomForNotes);
  if (offset + framed.size() > room) {
    throw Error("descriptions fill all " + format_size(abi::kCatalogBytes) + " of the catalog",
                ENOSPC);
  }
  make_room(state.catalog, framed.size());
  const SegmentLock lock;
  state.catalog.insert(state.catalog.end(), framed.begin(), framed.end());
  if (const Session* session = state.session.load()) {
    framed.copy(session->head->catalog.data() + offset, framed.size());
    abi::shared(session->head->header.progress.catalog_bytes).store(state.catalog.size());
  }
}

void add_note(const std::string& text) {
  std::vector<std::string>& notes = process().notes;
  if (notes.size() == kMaxNotes || std::ranges::count(notes, text) != 0) return;
  notes.push_back(text);
  add_to_catalog(catalog::EntryKind::note, ByteWriter().text(text.substr(0, kMaxNoteBytes)));
}

}  // namespace shmtrace::runtime

int shmtrace_register(shmtrace_tracepoint* tracepoint,
                      const shmtrace_description* description) noexcept {
  using namespace shmtrace;
  using namespace shmtrace::runtime;
  return guarded([&] {
    Process& state = process();
    const std::lock_guard lock(state.registry_mutex);
    const std::uint32_t id = register_tracepoint(or_empty(description->name),
                                                 [&] { return copy_description(*description); });
    connect(*tracepoint, id, *state.switches);
  });
}

/// The switch is left in place, so that a later static destructor can still write the event.
void shmtrace_unregister(shmtrace_tracepoint* tracepoint) noexcept {
  if (tracepoint->switch_distance == 0) return;
  shmtrace::runtime::Process& state = shmtrace::runtime::process();
  const std::lock_guard lock(state.registry_mutex);
  std::uint32_t& users = state.users[tracepoint->id - SHMTRACE_ID_FIRST_USER];
  if (users != 0) --users;
}
