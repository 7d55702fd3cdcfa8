#include "model/schema.hpp"

#include <algorithm>

namespace shmtrace::model {
namespace {

using catalog::Description;
using catalog::Role;
using catalog::Type;

constexpr std::size_t kMaxTypes = 4096;

Description built_in(std::uint32_t id, std::string name, std::string group,
                     std::vector<catalog::Argument> arguments) {
  Description description;
  description.id = id;
  description.name = std::move(name);
  description.group = std::move(group);
  description.arguments = std::move(arguments);
  return description;
}

}  // namespace

Schema::Schema(Source& source, const std::string& ends) : source_(source), by_id_(UINT16_MAX + 1) {
  if (!ends.empty()) {
    if (source.info().process.dialect != Dialect::spdk) {
      throw UsageError("--ends is for SPDK files; this trace's tracepoints declare their ends");
    }
    ends_.emplace(ends, source.info().tracepoints).require_known(source.info().tracepoints);
  }
  add(built_in(SHMTRACE_ID_STALL, "STALL", "heartbeat", {{"ticks"}}), Kind::stall);
  add(built_in(SHMTRACE_ID_FUNCTION_ENTRY, "FUNCTION_ENTRY", "function", {}), Kind::function_entry);
  add(built_in(SHMTRACE_ID_FUNCTION_EXIT, "FUNCTION_EXIT", "function", {}), Kind::function_exit);
  add(built_in(kMarkId, "MARK", "control", {{"text", Type::string}}), Kind::mark);
  add(built_in(kChangeId, "CHANGE", "control", {}), Kind::change);
  add(built_in(kLossId, "LOST", "control", {}), Kind::loss);
  update();
}

bool Schema::update() {
  const std::vector<Description>& described = source_.info().tracepoints;
  const bool has_new = taken_ < described.size();
  for (; taken_ < described.size(); ++taken_) {
    Description description = described[taken_];
    if (ends_ && description.role >= Role::step) {
      description.role = ends_->covers(description) ? Role::ends : Role::step;
    }
    const Kind kind = description.id >= kFirstKernelId ? Kind::kernel : Kind::tracepoint;
    add(std::move(description), kind);
  }
  return has_new;
}

Tracepoint& Schema::add(Description description, Kind kind) {
  if (kind <= Kind::mark) nameable_.push_back(description);
  Tracepoint& added = tracepoints_.emplace_back();
  static_cast<Description&>(added) = std::move(description);
  added.index = static_cast<std::uint32_t>(tracepoints_.size() - 1);
  added.kind = kind;
  // The analyses follow objects through the application's events only, whatever a file claims.
  if (kind != Kind::tracepoint) added.role = Role::none;
  if (added.role != Role::none) added.type = type_index(added.object);
  for (const catalog::Relation& relation : added.relations) {
    const std::uint16_t type = type_index(relation.type);
    if (type != kNoType && added.arguments[relation.argument].type != Type::string) {
      added.parents.push_back({relation.argument, type});
    }
  }
  for (std::uint32_t i = 0; i < added.arguments.size(); ++i) {
    const bool is_string = added.arguments[i].type == Type::string;
    added.has_strings |= is_string;
    if (source_.info().process.dialect == Dialect::spdk && added.arguments[i].name == "ctx" &&
        !is_string) {
      added.context_argument = i;
    }
  }
  by_id_[added.id] = &added;
  return added;
}

const Tracepoint& Schema::add_unknown(std::uint32_t id) {
  const std::string number =
      std::to_string(id >= SHMTRACE_ID_FIRST_USER ? id - SHMTRACE_ID_FIRST_USER : id);
  source_.problems().damage(source_.info().path + ": tracepoint " + number +
                            " has no description; its events print without arguments");
  Tracepoint& added = add(built_in(id, "UNKNOWN_" + number, "unknown", {}), Kind::tracepoint);
  added.is_unknown = true;
  return added;
}

std::uint16_t Schema::type_index(const catalog::NamedType& type) {
  if (type.name.empty()) return kNoType;
  const auto found = std::ranges::find(types_, type);
  if (found != types_.end()) return static_cast<std::uint16_t>(found - types_.begin());
  if (types_.size() == kMaxTypes) {
    throw Error(source_.info().path + " has more than " + std::to_string(kMaxTypes) +
                " object types, which is the limit");
  }
  types_.push_back(type);
  // Ids are printed without escaping.
  const bool is_plain = type.prefix > ' ' && type.prefix <= '~' && type.prefix != '"' &&
                        type.prefix != '\\' && type.prefix != '<' && type.prefix != '&';
  prefixes_.push_back(is_plain ? type.prefix : '?');
  return static_cast<std::uint16_t>(types_.size() - 1);
}

bool Schema::has_end(std::uint16_t type) const {
  return std::ranges::any_of(tracepoints_, [&](const Tracepoint& tracepoint) {
    return tracepoint.type == type && tracepoint.role == Role::ends;
  });
}

std::string Schema::name_of(ObjectId id) const {
  return prefix_of(id.type()) + std::to_string(id.number());
}

std::string Schema::handle_of(ObjectId id, std::uint64_t begin_tsc) const {
  return prefix_of(id.type()) + ("@" + std::to_string(begin_tsc));
}

std::string owner_number(Dialect dialect, std::uint32_t handle) {
  if (dialect == Dialect::spdk) return std::to_string(handle);
  const std::uint32_t generation = abi::owner_generation(handle);
  return std::to_string(abi::owner_slot(handle)) +
         (generation != 0 ? "." + std::to_string(generation) : "");
}

std::string owner_id(const TraceInfo& info, const Event& event) {
  if (event.kind != Kind::tracepoint) return "";
  char prefix = event.tracepoint->owner_prefix;
  if (info.process.dialect == Dialect::shmtrace && event.owner != 0) {
    const auto type = info.owner_types.find(abi::owner_type(event.owner));
    prefix = type != info.owner_types.end() ? type->second.prefix : '?';
  }
  if (prefix == 0) return "";
  const std::string number = owner_number(info.process.dialect, event.owner);
  const bool has_one_digit = number.size() == 1 || number[1] == '.';
  return prefix + ((has_one_digit ? "0" : "") + number);
}

std::string owner_name(const TraceInfo& info, const Event& event) {
  if (event.kind != Kind::tracepoint) return "";
  const std::optional<Owner> owner = info.owners.find(event.owner, event.tsc);
  if (owner && !owner->description.empty()) return owner->description;
  // Where SPDK has descriptions, its id 0 means no owner.
  return event.owner == 0 && !info.owners.empty() ? "" : owner_id(info, event);
}

}  // namespace shmtrace::model
