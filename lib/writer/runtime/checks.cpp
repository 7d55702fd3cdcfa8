#include "writer/runtime/checks.hpp"

#include <utility>

#include "base/strings.hpp"
#include "shared/control/area.hpp"
#include "shared/control/trigger.hpp"
#include "shared/filter_vm/vm.hpp"
#include "writer/runtime/fixed_text.hpp"

namespace shmtrace::runtime {
namespace {

using abi::shared;

std::uint64_t number_in(const Writer& writer, std::uint8_t field, const Pending& pending) noexcept {
  if (field < pending.count) return pending.event.args[field].bits;
  const abi::ThreadIdentity& thread = writer.header.thread;
  switch (static_cast<vm::Field>(field)) {
    case vm::Field::size:
      return pending.event.size;
    case vm::Field::object:
      return pending.event.object;
    case vm::Field::cpu:
      return thread.cpu != abi::kNoCpu ? thread.cpu : thread.lcore;
    case vm::Field::tid:
      return thread.tid;
    default:
      return thread.lcore;
  }
}

/// Where shmtrace_event has the field, or 0.
std::size_t offset_of_field(std::uint8_t field) noexcept {
  if (field < SHMTRACE_MAX_ARGS) {
    return offsetof(shmtrace_event, args) + field * sizeof(shmtrace_value);
  }
  if (static_cast<vm::Field>(field) == vm::Field::size) return offsetof(shmtrace_event, size);
  return static_cast<vm::Field>(field) == vm::Field::object ? offsetof(shmtrace_event, object) : 0;
}

/// Each comparison of integers is a range of them or the rest, since ranges may wrap.
Step prepare_step(const abi::Instruction& instruction, std::size_t number) noexcept {
  const auto type = static_cast<vm::Type>(instruction.type);
  const std::size_t offset = offset_of_field(instruction.field);
  const std::uint64_t constant = instruction.constant;
  const std::uint64_t least = type == vm::Type::signed_integer ? std::uint64_t{1} << 63 : 0;
  Step step{.mask = UINT64_MAX,
            .low = constant,
            .width = 0,
            .offset = static_cast<std::uint8_t>(offset),
            .is_integer = offset != 0 && type <= vm::Type::signed_integer,
            .if_true = instruction.if_true,
            .if_false = instruction.if_false,
            .number = static_cast<std::uint16_t>(number)};
  if (!step.is_integer) return step;
  using vm::Comparison;
  const auto comparison = static_cast<vm::Comparison>(instruction.comparison);
  if (comparison == Comparison::less_or_equal || comparison == Comparison::greater) {
    step.low = least;
    step.width = constant - least;
  } else if (comparison == Comparison::greater_or_equal || comparison == Comparison::less) {
    step.width = least - 1 - constant;
  } else if (comparison == Comparison::bits_in_common) {
    step.mask = std::exchange(step.low, 0);
  }
  if (comparison != Comparison::equal && comparison != Comparison::less_or_equal &&
      comparison != Comparison::greater_or_equal) {
    std::swap(step.if_true, step.if_false);
  }
  return step;
}

bool holds_for_owner(Writer& writer, std::uint32_t number, const abi::Instruction& instruction,
                     std::uint32_t owner) noexcept {
  const abi::Program& program = writer.programs[number];
  const Step& step = writer.steps[number][&instruction - program.code.data()];
  OwnerVerdict& verdict = verdict_for(writer, step, owner);
  if (verdict.step != step.number || verdict.owner != owner) {
    abi::OwnerEntry entry{};
    const Session& session = *writer.session;
    if (owner != 0 && abi::owner_slot(owner) < session.config.identity.max_owners) {
      control::copy_shared(entry, session.owners[abi::owner_slot(owner)]);
    }
    const std::string_view description = entry.handle == owner ? field_text(entry.description) : "";
    verdict = {owner, step.number, vm::holds_for_text(program, instruction, description)};
  }
  return verdict.holds;
}

/// Copies and verifies a program. One that is not valid becomes one that accepts everything.
void load_program(Writer& writer, std::uint32_t number, abi::Switch state,
                  std::uint32_t id) noexcept {
  abi::Head& head = *writer.session->head;
  abi::Program& program = writer.programs[number];
  control::copy_shared(program, head.control.settings.programs[number]);
  writer.owner_verdicts.fill({});
  // A program is rewritten only once no switch refers to it. So if this switch has not moved, the
  // copy is the program that it meant; if it has, this one event is let through.
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  const bool is_current = shared(head.switches[id]).load(std::memory_order_relaxed) == state;
  writer.program_versions[number] = is_current ? version_of(state) : 0;
  if (!is_current || !vm::verify(program)) {
    program.length = 0;
    program.code[0] = {0, 0, 0, 0, abi::kAccept, abi::kAccept, {}};
  }
  for (std::size_t i = 0; i == 0 || i < program.length; ++i) {
    writer.steps[number][i] = prepare_step(program.code[i], number * abi::kMaxComparisons + i);
  }
}

bool holds_for_text(Writer& writer, std::uint32_t number, const abi::Instruction& instruction,
                    const Pending& pending) noexcept {
  const unsigned field = instruction.field;
  if (static_cast<vm::Field>(field) == vm::Field::owner) {
    return holds_for_owner(writer, number, instruction, owner_of(pending.event));
  }
  std::string_view text;
  if (field < pending.count && ((pending.strings >> field) & 1) != 0) {
    text = {pending.event.args[field].text, pending.event.args[field].bits};
  } else if (static_cast<vm::Field>(field) == vm::Field::comm) {
    text = field_text(writer.header.thread.name);
  }
  return vm::holds_for_text(writer.programs[number], instruction, text);
}

}  // namespace

bool accepts(Writer& writer, std::uint32_t number, abi::Switch state,
             const Pending& pending) noexcept {
  if (writer.program_versions[number] != version_of(state)) {
    load_program(writer, number, state, pending.id());
  }
  return vm::run(writer.programs[number], [&](const abi::Instruction& instruction) {
    return vm::compares_text(instruction)
               ? holds_for_text(writer, number, instruction, pending)
               : vm::holds_for_number(instruction, number_in(writer, instruction.field, pending));
  });
}

bool fires(Writer& writer, abi::Action action, abi::Switch state, const Pending& pending) noexcept {
  abi::Settings& settings = writer.session->head->control.settings;
  abi::Trigger& trigger =
      settings.tracepoints[pending.id()].triggers[static_cast<std::size_t>(action)];
  // As in ftrace, a trigger counts only when it changes something.
  const bool is_off = shared(settings.is_off).load(std::memory_order_relaxed) != 0;
  if (is_off != (action == abi::Action::trace_on) || shared(trigger.is_set).load() == 0) {
    return false;
  }
  if (const std::uint32_t condition = shared(trigger.condition).load() % abi::kPrograms) {
    // A condition that could not be loaded accepts everything, but must not freeze the rings.
    if (!accepts(writer, condition, state, pending) || writer.programs[condition].length == 0) {
      return false;
    }
  }
  std::uint32_t remaining = shared(trigger.remaining).load();
  if (remaining == 0) return false;
  // Of several threads that get here at once, the one that flips the switch has fired.
  if ((shared(settings.is_off).exchange(is_off ? 0 : 1) != 0) != is_off) return false;
  if (remaining != abi::kUnlimited) {
    shared(trigger.remaining).compare_exchange_strong(remaining, remaining - 1);
  }
  return true;
}

void log_trigger(const Writer& writer, abi::Action action) noexcept {
  abi::Control& area = writer.session->head->control;
  std::array<char, 128> text{};
  FixedText(text) << control::action_name(action) << " triggered on lcore "
                  << writer.header.thread.lcore;
  control::append(area.changes, shmtrace_now(), abi::kEverything,
                  shared(area.settings.doubtful_types).load(), field_text(text));
}

}  // namespace shmtrace::runtime
