#include "runtime/checks.hpp"

#include "base/strings.hpp"
#include "control/area.hpp"
#include "control/trigger.hpp"
#include "runtime/fixed_text.hpp"

namespace shmtrace::runtime {
namespace {

using abi::shared;

bool holds_for_owner(Writer& writer, const abi::Program& program,
                     const abi::Instruction& instruction, std::uint32_t owner) noexcept {
  const auto position = static_cast<std::size_t>(&instruction - program.code.data()) +
                        static_cast<std::size_t>(&program - writer.programs.data()) * 7;
  OwnerVerdict& verdict =
      writer.owner_verdicts[(owner + position * 37) % writer.owner_verdicts.size()];
  if (verdict.instruction != &instruction || verdict.owner != owner) [[unlikely]] {
    abi::OwnerEntry entry{};
    const Session& session = *writer.session;
    if (owner != 0 && abi::owner_slot(owner) < session.config.identity.max_owners) {
      control::copy_shared(entry, session.owners[abi::owner_slot(owner)]);
    }
    const std::string_view description = entry.handle == owner ? field_text(entry.description) : "";
    verdict = {&instruction, owner, vm::holds_for_text(program, instruction, description)};
  }
  return verdict.holds != 0;
}

}  // namespace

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
}

bool holds_for_text(Writer& writer, const abi::Program& program,
                    const abi::Instruction& instruction, const Pending& pending) noexcept {
  const unsigned field = instruction.field;
  if (static_cast<vm::Field>(field) == vm::Field::owner) {
    const auto owner =
        static_cast<std::uint32_t>(pending.event.header >> SHMTRACE_RECORD_OWNER_SHIFT);
    return holds_for_owner(writer, program, instruction, owner);
  }
  std::string_view text;
  if (field < pending.count && ((pending.strings >> field) & 1) != 0) {
    text = {pending.event.args[field].text, pending.event.args[field].bits};
  } else if (static_cast<vm::Field>(field) == vm::Field::comm) {
    text = field_text(writer.header.thread.name);
  }
  return vm::holds_for_text(program, instruction, text);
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
