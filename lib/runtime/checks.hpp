// Filters and triggers, as the writing thread runs them. Async-signal-safe, and never waits.
#pragma once

#include "filter_vm/vm.hpp"
#include "runtime/writer.hpp"

namespace shmtrace::runtime {

/// An event on its way to the ring.
struct Pending {
  const shmtrace_event& event;
  unsigned count;
  unsigned strings;

  [[nodiscard]] std::uint32_t id() const noexcept { return event.header % abi::kMaxTracepoints; }
};

/// Copies and verifies a program. One that is not valid becomes one that accepts everything.
void load_program(Writer& writer, std::uint32_t number, abi::Switch state,
                  std::uint32_t id) noexcept;

[[nodiscard]] bool holds_for_text(Writer& writer, const abi::Program& program,
                                  const abi::Instruction& instruction,
                                  const Pending& pending) noexcept;

[[nodiscard]] inline std::uint32_t version_of(abi::Switch state) noexcept {
  return (state >> abi::kGenerationShift) + 1;
}

[[nodiscard]] inline std::uint64_t number_in(const Writer& writer, std::uint8_t field,
                                             const Pending& pending) noexcept {
  if (field < pending.count) [[likely]] {
    return pending.event.args[field].bits;
  }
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

/// Whether program `number` accepts the event. `state` is the tracepoint's switch.
[[nodiscard]] inline bool accepts(Writer& writer, std::uint32_t number, abi::Switch state,
                                  const Pending& pending) noexcept {
  if (writer.program_versions[number] != version_of(state)) [[unlikely]] {
    load_program(writer, number, state, pending.id());
  }
  const abi::Program& program = writer.programs[number];
  return vm::run(program, [&](const abi::Instruction& instruction) {
    return vm::compares_text(instruction)
               ? holds_for_text(writer, program, instruction, pending)
               : vm::holds_for_number(instruction, number_in(writer, instruction.field, pending));
  });
}

/// Whether the trigger for `action` fires on this event. If so it has been counted and has changed
/// the settings, which the caller logs and publishes.
[[nodiscard]] bool fires(Writer& writer, abi::Action action, abi::Switch state,
                         const Pending& pending) noexcept;
void log_trigger(const Writer& writer, abi::Action action) noexcept;

}  // namespace shmtrace::runtime
