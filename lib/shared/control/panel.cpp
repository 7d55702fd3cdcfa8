#include "shared/control/panel.hpp"

#include <algorithm>
#include <map>

#include "base/clock.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"
#include "shared/control/area.hpp"
#include "shared/control/rules.hpp"
#include "shared/control/trigger.hpp"
#include "shared/filter/compiler.hpp"
#include "shared/filter/lcore_set.hpp"

namespace shmtrace::control {
namespace {

using abi::shared;
using catalog::Description;

std::uint64_t type_of(const Description& tracepoint) {
  return tracepoint.role == catalog::Role::none ? 0 : abi::type_bit(tracepoint.object.prefix);
}

abi::Scope on_all_lcores(std::uint64_t types) { return {types, abi::kEverything.lcores}; }

/// Whether the program can keep some of an object's begins and ends and drop others.
bool looks_past_owner_and_thread(const abi::Program& program) {
  const auto code = std::span(program.code).first(std::min(program.length, program.code.size()));
  return std::ranges::any_of(code, [](const abi::Instruction& instruction) {
    return static_cast<vm::Field>(instruction.field) < vm::Field::lcore;
  });
}

}  // namespace

void lock_control(const File& file) {
  constexpr std::uint64_t kPatienceNs = 2 * kNsPerSecond;
  const std::uint64_t deadline = system_ns() + kPatienceNs;
  while (!try_lock_byte(file.fd(), abi::kControlLockByte)) {
    if (errno != EAGAIN && errno != EACCES) throw system_error("cannot lock " + file.name());
    if (system_ns() > deadline) {
      throw Error("another command has been changing " + file.name() + " for " +
                      format_duration(kPatienceNs) + "; if it is stopped, continue or kill it",
                  EBUSY);
    }
    sleep_ns(200'000);
  }
}

Panel::Panel(abi::Head& head, Catalog catalog)
    : head_(head),
      settings_(head.control.settings),
      catalog_(std::move(catalog)),
      known_(catalog_()) {}

void Panel::log_change(const abi::Scope& scope, std::string_view text) {
  std::string line(text);
  if (line.size() > abi::kMaxLogText) line.replace(abi::kMaxLogText - 3, std::string::npos, "...");
  append(head_.control.changes, read_clock(head_.header.identity.clock), scope,
         shared(settings_.doubtful_types).load(), line);
}

void Panel::publish() { control::publish(settings_, head_.switches); }

void Panel::set_enabled(std::string_view list, bool enables, Names names) {
  if (names == Names::must_exist) filter::EventList(list, known_).require_known(known_);
  apply_list(list, enables, true);
}

void Panel::enable_at_start(std::string_view list) { apply_list(list, true, false); }

void Panel::apply_list(std::string_view list, bool enables, bool is_logged) {
  const filter::EventList parsed(list, known_);
  const std::vector<Rule> rules = with_list(read_rules(settings_), parsed, enables, known_);
  const auto wanted = [&](const Description& tracepoint) {
    bool is_on = shared(settings_.tracepoints[tracepoint.id].is_enabled).load() != 0;
    for (const filter::EventItem& item : parsed.items()) {
      if (item.covers(tracepoint)) is_on = enables != item.is_negated();
    }
    return is_on ? 1U : 0U;
  };
  if (is_logged) {
    std::uint64_t types = 0;
    for (const Description& tracepoint : known_) {
      if (wanted(tracepoint) != shared(settings_.tracepoints[tracepoint.id].is_enabled).load()) {
        types |= type_of(tracepoint);
      }
    }
    log_change(on_all_lcores(types), (enables ? "enable " : "disable ") + std::string(trim(list)));
  }
  write_rules(settings_, rules);
  known_ = catalog_();  // After the rules: see apply_rules().
  for (const Description& tracepoint : known_) {
    shared(settings_.tracepoints[tracepoint.id].is_enabled).store(wanted(tracepoint));
  }
  publish();
}

void Panel::set_writing(bool is_on) {
  const bool changes = (shared(settings_.is_off).load() == 0) != is_on;
  log_change(changes ? abi::kEverything : abi::Scope{}, is_on ? "on" : "off");
  shared(settings_.is_off).store(is_on ? 0 : 1);
  publish();
}

void Panel::set_cpumask(std::string_view mask) {
  const filter::LcoreSet writing = filter::parse_cpumask(mask);
  decltype(settings_.muted_lcores) muted{};
  for (std::uint32_t lcore = 0; lcore < abi::kMaxLcores; ++lcore) {
    if (!writing[lcore]) muted[lcore / 64] |= std::uint64_t{1} << (lcore % 64);
  }
  // A scope counts lcores modulo 256, so labels that no thread has must not widen it.
  abi::Scope scope{abi::kEverything.types, {}};
  for (std::size_t word = 0; word < muted.size(); ++word) {
    const std::uint64_t changed = muted[word] ^ shared(settings_.muted_lcores[word]).load();
    scope.lcores[word % scope.lcores.size()] |= changed & shared(head_.used_lcores[word]).load();
  }
  log_change(scope, "cpumask " + std::string(trim(mask)));
  for (std::size_t word = 0; word < muted.size(); ++word) {
    shared(settings_.muted_lcores[word]).store(muted[word]);
  }
  publish();
}

std::vector<bool> Panel::programs_in_use() const {
  std::vector<bool> in_use(abi::kPrograms);
  in_use[0] = true;
  for (const Description& tracepoint : known_) {
    abi::TracepointSettings& own = settings_.tracepoints[tracepoint.id];
    in_use[shared(own.filter).load() % abi::kPrograms] = true;
    // The switch differs from the settings if a controller was killed between the two.
    in_use[abi::filter_of(shared(head_.switches[tracepoint.id]).load())] = true;
    for (abi::Trigger& trigger : own.triggers) {
      in_use[shared(trigger.condition).load() % abi::kPrograms] = true;
    }
  }
  return in_use;
}

std::vector<Panel::Assignment> Panel::assign(std::string_view list,
                                             const filter::Expression* expression,
                                             std::vector<std::string>& skipped) {
  const filter::EventList parsed(list, known_);
  parsed.require_known(known_);
  std::vector<Description> covered;
  std::ranges::copy_if(known_, std::back_inserter(covered),
                       [&](const Description& each) { return parsed.covers(each); });
  if (expression != nullptr) filter::check(*expression, covered, filter::Side::writer);

  std::vector<bool> in_use = programs_in_use();
  const auto store = [&](const abi::Program& program) {
    for (std::uint32_t slot = 1; slot < abi::kPrograms; ++slot) {
      if (in_use[slot] && settings_.programs[slot] == program) return slot;
    }
    const auto slot =
        static_cast<std::uint32_t>(std::find(in_use.begin(), in_use.end(), false) - in_use.begin());
    if (slot == abi::kPrograms) {
      throw Error("more than " + std::to_string(abi::kPrograms - 1) +
                      " different filters and conditions, so nothing changed; remove some first",
                  ENOSPC);
    }
    in_use[slot] = true;
    copy_shared(settings_.programs[slot], program);
    return slot;
  };

  std::vector<Assignment> assignments;
  for (const Description& tracepoint : known_) {
    if (!parsed.covers(tracepoint)) continue;
    if (expression == nullptr) {
      assignments.push_back({&tracepoint, 0});
    } else if (const auto compiled = compile(*expression, tracepoint, filter::Side::writer);
               compiled.has_every_field) {
      assignments.push_back({&tracepoint, store(compiled.program)});
    } else {
      skipped.push_back(tracepoint.name);
    }
  }
  if (assignments.empty() && !skipped.empty()) {
    throw UsageError("no tracepoint of " + in_quotes(list) +
                     " has all of the expression's fields; `shmtrace events " +
                     spelled(Setting::field_formats) + "` lists them");
  }
  return assignments;
}

std::uint64_t Panel::doubtful_types(const std::vector<Assignment>& new_filters) const {
  std::map<const Description*, std::uint32_t> replaced;
  for (const auto& [tracepoint, program] : new_filters) replaced[tracepoint] = program;
  std::uint64_t begins = 0;
  std::uint64_t ends = 0;
  for (const Description& tracepoint : known_) {
    const auto found = replaced.find(&tracepoint);
    const std::uint32_t program =
        found != replaced.end()
            ? found->second
            : shared(settings_.tracepoints[tracepoint.id].filter).load() % abi::kPrograms;
    if (program == 0 || !looks_past_owner_and_thread(settings_.programs[program])) continue;
    if (tracepoint.role == catalog::Role::begins) begins |= type_of(tracepoint);
    if (tracepoint.role == catalog::Role::ends) ends |= type_of(tracepoint);
  }
  return begins & ends;
}

std::vector<std::string> Panel::set_filter(std::string_view list, std::string_view expression) {
  std::optional<filter::Expression> parsed;
  if (!trim(expression).empty() && trim(expression) != "0") parsed.emplace(expression);
  std::vector<std::string> skipped;
  const std::vector<Assignment> assignments = assign(list, parsed ? &*parsed : nullptr, skipped);

  std::uint64_t types = 0;
  for (const auto& [tracepoint, program] : assignments) {
    if (shared(settings_.tracepoints[tracepoint->id].filter).load() != program) {
      types |= type_of(*tracepoint);
    }
  }
  shared(settings_.doubtful_types).store(doubtful_types(assignments));
  log_change(on_all_lcores(types),
             "filter " + std::string(trim(list)) + " " + (parsed ? parsed->text() : "0"));
  for (const auto& [tracepoint, program] : assignments) {
    shared(settings_.tracepoints[tracepoint->id].filter).store(program);
  }
  publish();
  return skipped;
}

std::vector<std::string> Panel::set_trigger(std::string_view list, std::string_view trigger) {
  const TriggerCommand command = parse_trigger(trigger);
  const bool has_condition = command.condition && !command.removes;
  std::vector<std::string> skipped;
  const auto assignments = assign(list, has_condition ? &*command.condition : nullptr, skipped);
  const auto trigger_of = [&](const Assignment& assignment) -> abi::Trigger& {
    return settings_.tracepoints[assignment.tracepoint->id]
        .triggers[static_cast<std::size_t>(command.action)];
  };
  if (command.removes && std::ranges::none_of(assignments, [&](const Assignment& each) {
        return shared(trigger_of(each).is_set).load() != 0;
      })) {
    throw Error(in_quotes(list) + " has no " + std::string(action_name(command.action)) +
                    " trigger; `shmtrace events` lists those in force",
                ENOENT);
  }
  log_change({}, "trigger " + std::string(trim(list)) + " " + std::string(trim(trigger)));
  for (const Assignment& assignment : assignments) {
    abi::Trigger& target = trigger_of(assignment);
    shared(target.is_set).store(0);
    shared(target.condition).store(static_cast<std::uint16_t>(assignment.program));
    shared(target.remaining).store(command.count);
    shared(target.is_set).store(command.removes ? 0 : 1);
  }
  publish();
  return skipped;
}

void Panel::mark(std::string_view text) {
  if (text.size() > abi::kMaxLogText) {
    throw UsageError("the mark has " + std::to_string(text.size()) + " bytes; the limit is " +
                     std::to_string(abi::kMaxLogText));
  }
  append(head_.control.marks, read_clock(head_.header.identity.clock), {}, 0, text);
}

void Panel::clear() {
  const std::uint64_t now = read_clock(head_.header.identity.clock);
  append(head_.control.changes, now, {}, shared(settings_.doubtful_types).load(), "clear");
  shared(head_.control.clear_tsc).store(now);
}

}  // namespace shmtrace::control
