#include "model/schema.hpp"

#include <algorithm>

#include "base/setting.hpp"
#include "base/strings.hpp"

namespace shmtrace::model {
namespace {

using catalog::Description;
using catalog::Role;
using catalog::Type;

constexpr std::size_t kMaxTypes = 4096;  // Of one process.
constexpr std::size_t kMaxTypesInAll = 65'000;

Description built_in(std::uint32_t id, std::string name, std::string group,
                     std::vector<catalog::Argument> arguments) {
  Description description;
  description.id = id;
  description.name = std::move(name);
  description.group = std::move(group);
  description.arguments = std::move(arguments);
  return description;
}

void apply_rules(Tracepoint& tracepoint) {
  const Rules& rules = *tracepoint.rules;
  const auto is_named = [&](std::string_view glob) { return tracepoint.is_named(glob); };
  tracepoint.parks = is_named(rules.parked_step);
  tracepoint.frees = is_named(rules.freeing_end);
  tracepoint.shows_work = std::ranges::any_of(rules.working_steps, is_named);
  tracepoint.context_argument = tracepoint.number_named(rules.context_argument);
  if (tracepoint.role != Role::begins) return;
  if (is_named(rules.listening.begin))
    tracepoint.listening_argument = tracepoint.number_named(rules.listening.argument);
  const Rules::Splitting& splitting = rules.splitting;
  tracepoint.is_in_split =
      is_named(splitting.io) || is_named(splitting.carrier) || is_named(splitting.command);
  tracepoint.begins_by_rules = tracepoint.context_argument || tracepoint.listening_argument ||
                               tracepoint.is_in_split || rules.objects_are_ids;
}

}  // namespace

Schema::Schema(const std::vector<Source*>& sources, const std::string& ends) {
  std::vector<Description> guessed;
  for (Source* source : sources) {
    processes_.push_back({source});
    add_built_ins(static_cast<std::uint32_t>(processes_.size() - 1));
    const TraceInfo& info = source->info();
    const std::string& name = info.process.name;
    has_one_pool_ &= source == sources[0] || (!name.empty() && name == info_of(0).process.name);
    if (ends.empty() || !info.rules->has_guessed_ends) continue;
    guessed.insert(guessed.end(), info.tracepoints.begin(), info.tracepoints.end());
  }
  if (!ends.empty() && guessed.empty()) {
    throw UsageError(spelled(Setting::ends) +
                     " is for SPDK files; this trace's tracepoints declare their ends");
  }
  if (!ends.empty()) ends_.emplace(ends, guessed).require_known(guessed);
  update();
}

void Schema::add_built_ins(std::uint32_t process) {
  add(process, built_in(SHMTRACE_ID_STALL, "STALL", "heartbeat", {{"ticks"}}), Kind::stall);
  add(process, built_in(SHMTRACE_ID_FUNCTION_ENTRY, "FUNCTION_ENTRY", "function", {}),
      Kind::function_entry);
  add(process, built_in(SHMTRACE_ID_FUNCTION_EXIT, "FUNCTION_EXIT", "function", {}),
      Kind::function_exit);
  add(process, built_in(kMarkId, "MARK", "control", {{"text", Type::string}}), Kind::mark);
  add(process, built_in(kChangeId, "CHANGE", "control", {}), Kind::change);
  add(process, built_in(kLossId, "LOST", "control", {}), Kind::loss);
}

bool Schema::update() {
  const std::size_t before = tracepoints_.size();
  for (std::uint32_t process = 0; process < processes_.size(); ++process) {
    const TraceInfo& info = info_of(process);
    for (std::size_t& taken = processes_[process].taken; taken < info.tracepoints.size(); ++taken) {
      Description description = info.tracepoints[taken];
      const Kind kind = description.id >= kFirstKernelId ? Kind::kernel : Kind::tracepoint;
      if (ends_ && info.rules->has_guessed_ends && description.role >= Role::step &&
          kind != Kind::kernel) {
        description.role = ends_->covers(description) ? Role::ends : Role::step;
      }
      add(process, std::move(description), kind);
    }
  }
  return tracepoints_.size() != before;
}

Tracepoint& Schema::add(std::uint32_t process, Description description, Kind kind) {
  // The kernel's requests follow no rule of the application that they were traced beside.
  const bool is_kernels_step = kind == Kind::kernel && description.role != Role::none;
  has_kernel_objects_ |= is_kernels_step;
  const Rules& rules = is_kernels_step ? kOwnRules : *info_of(process).rules;
  if (kind <= Kind::mark) nameable_.push_back(description);
  Tracepoint& added = tracepoints_.emplace_back();
  static_cast<Description&>(added) = std::move(description);
  added.index = static_cast<std::uint32_t>(tracepoints_.size() - 1);
  added.kind = kind;
  added.process = process;
  added.rules = &rules;
  added.trace = &info_of(process);
  const std::uint32_t joined = added.trace->placement.joined_record_id;
  added.seeks_remote_parent = !added.remote_parents.empty() || (joined != 0 && joined == added.id);
  if (kind != Kind::tracepoint) added.form = catalog::Form::tracepoint;
  if (added.role != Role::none) added.type = type_index(process, added.object);
  if (added.type != kNoType) add_to_type(added);
  add_to_pool(added);
  for (const catalog::Relation& relation : added.relations) {
    const std::uint16_t type = type_index(process, relation.type);
    if (type != kNoType && added.arguments[relation.argument].type != Type::string) {
      added.parents.push_back({relation.argument, type});
    }
  }
  for (const catalog::Relation& wait : added.waits) {
    const std::uint16_t type = type_index(process, wait.type);
    if (type != kNoType && added.arguments[wait.argument].type != Type::string) {
      added.awaited.push_back({wait.argument, type});
    }
  }
  has_remote_parents_ |= added.seeks_remote_parent;
  has_waits_ |= !added.awaited.empty();
  has_scopes_ |= added.form == catalog::Form::scope;
  added.has_strings =
      std::ranges::count(added.arguments, Type::string, &catalog::Argument::type) != 0;
  apply_rules(added);
  OfProcess& own = processes_[process];
  if (added.id >= 2 * abi::kMaxTracepoints) {
    own.by_far_id[added.id] = &added;
  } else {
    if (added.id >= own.by_id.size()) own.by_id.resize(added.id + 1);
    own.by_id[added.id] = &added;
  }
  return added;
}

void Schema::add_to_pool(Tracepoint& tracepoint) {
  tracepoint.pooled_type = pooled(tracepoint.type);
  tracepoint.pooled_index = tracepoint.pooled_arguments_index = tracepoint.index;
  const bool goes_by_name = tracepoint.kind == Kind::kernel || tracepoint.rules->objects_are_ids;
  if ((processes_.size() == 1 && !goes_by_name) || tracepoint.type == kNoType) return;
  const std::pair key(tracepoint.pooled_type, tracepoint.name);
  for (auto [each, end] = pooled_tracepoints_.equal_range(key); each != end; ++each) {
    const Tracepoint& other = *each->second;
    if (goes_by_name) tracepoint.pooled_index = other.pooled_index;
    if (other.role != tracepoint.role || other.arguments != tracepoint.arguments) continue;
    tracepoint.pooled_index = other.pooled_index;
    tracepoint.pooled_arguments_index = other.index;
    return;
  }
  pooled_tracepoints_.emplace(key, &tracepoint);
}

std::string Schema::pool_of(std::uint32_t process) const {
  if (has_one_pool_) return "";
  const std::string& name = info_of(process).process.name;
  return name.empty() ? std::to_string(process) : name;
}

void Schema::add_to_type(const Tracepoint& tracepoint) {
  TypeFacts& facts = facts_[tracepoint.type];
  facts.has_end = facts.has_end || tracepoint.role == Role::ends;
  if (tracepoint.rules->has_numbered_types && !facts.has_begin) {
    const std::string& name = tracepoint.name;
    facts.title = name.substr(0, std::min(name.rfind('_'), name.find('_', name.find('_') + 1)));
  }
  facts.has_begin = facts.has_begin || tracepoint.role == Role::begins;
}

const Tracepoint& Schema::of_far_record(std::uint32_t process, std::uint32_t id) {
  const auto& far = processes_[process].by_far_id;
  const auto found = far.find(id);
  return found != far.end() ? *found->second : add_unknown(process, id);
}

const Tracepoint& Schema::add_unknown(std::uint32_t process, std::uint32_t id) {
  if (before_growth) before_growth();
  const std::string number =
      std::to_string(id >= SHMTRACE_ID_FIRST_USER ? id - SHMTRACE_ID_FIRST_USER : id);
  processes_[process].source->problems().damage(
      info_of(process).path + ": tracepoint " + number +
      " has no description; its events print without arguments");
  Tracepoint& added =
      add(process, built_in(id, "UNKNOWN_" + number, "unknown", {}), Kind::tracepoint);
  added.is_unknown = true;
  return added;
}

std::uint16_t Schema::type_index(std::uint32_t process, const catalog::NamedType& type) {
  if (type.name.empty()) return kNoType;
  std::vector<std::uint16_t>& own = processes_[process].types;
  for (const std::uint16_t index : own) {
    if (types_[index] == type) return index;
  }
  if (own.size() == kMaxTypes) {
    throw Error(info_of(process).path + " has more than " + std::to_string(kMaxTypes) +
                " object types, which is the limit");
  }
  if (types_.size() == kMaxTypesInAll) {
    throw Error("the processes have more than " + std::to_string(kMaxTypesInAll) +
                " object types between them, which is the limit");
  }
  own.push_back(static_cast<std::uint16_t>(types_.size()));
  types_.push_back(type);
  facts_.push_back({type.name});
  // Ids are printed without escaping.
  const bool is_plain = type.prefix > ' ' && type.prefix <= '~' && type.prefix != '"' &&
                        type.prefix != '\\' && type.prefix != '<' && type.prefix != '&';
  const std::string start =
      (process != 0 ? std::to_string(process) + ":" : "") + (is_plain ? type.prefix : '?');
  IdStart& added = id_starts_.emplace_back();
  added.size = static_cast<std::uint8_t>(start.copy(added.text.data(), added.text.size()));
  std::uint16_t first = own.back();
  if (const std::string& name = info_of(process).process.name; !name.empty())
    first = pooled_types_.try_emplace({name, type.name, type.prefix}, first).first->second;
  facts_[first].is_pooled = first != own.back();
  homes_.push_back({process, info_of(process).placement.clock, first});
  return own.back();
}

bool Schema::is_called(std::uint16_t type, std::string_view word) const {
  const std::string lower = lowercase(word);
  return word == std::string(1, types_[type].prefix) || lower == lowercase(types_[type].name) ||
         lower == lowercase(title_of(type));
}

std::string Schema::name_of(ObjectId id) const {
  const IdStart& start = id_start(id.type());
  return std::string(start.text.data(), start.size) + std::to_string(id.number());
}

std::string Schema::handle_of(ObjectId id, std::uint64_t begin_tsc) const {
  const IdStart& start = id_start(id.type());
  return std::string(start.text.data(), start.size) + "@" +
         std::to_string(own_tsc(id.type(), begin_tsc));
}

std::string owner_number(const Rules& rules, std::uint32_t handle) {
  if (rules.has_numbered_owners) return std::to_string(handle);
  const std::uint32_t generation = abi::owner_generation(handle);
  return std::to_string(abi::owner_slot(handle)) +
         (generation != 0 ? "." + std::to_string(generation) : "");
}

std::string owner_id(const Event& event) {
  if (event.kind != Kind::tracepoint) return "";
  const TraceInfo& info = *event.tracepoint->trace;
  char prefix = event.tracepoint->owner_prefix;
  if (!info.rules->has_numbered_owners && event.owner != 0) {
    const auto type = info.owner_types.find(abi::owner_type(event.owner));
    prefix = type != info.owner_types.end() ? type->second.prefix : '?';
  }
  if (prefix == 0) return "";
  const std::string number = owner_number(*info.rules, event.owner);
  const bool has_one_digit = number.size() == 1 || number[1] == '.';
  return prefix + ((has_one_digit ? "0" : "") + number);
}

std::string owner_name(const Event& event) {
  if (event.kind != Kind::tracepoint) return "";
  const TraceInfo& info = *event.tracepoint->trace;
  const std::optional<Owner> owner = info.owners.find(event.owner, event.tsc);
  if (owner && !owner->description.empty()) return owner->description;
  // Where a trace has descriptions, id 0 means no owner.
  return event.owner == 0 && !info.owners.empty() ? "" : owner_id(event);
}

}  // namespace shmtrace::model
