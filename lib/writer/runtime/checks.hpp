// Filters and triggers, as the writing thread runs them. Async-signal-safe, and never waits.
#pragma once

#include "writer/runtime/writer.hpp"

namespace shmtrace::runtime {

/// An event on its way to the ring.
struct Pending {
  const shmtrace_event& event;
  unsigned count;
  unsigned strings;

  [[nodiscard]] std::uint32_t id() const noexcept { return event.header % abi::kMaxTracepoints; }
};

[[nodiscard]] inline std::uint32_t version_of(abi::Switch state) noexcept {
  return (state >> abi::kGenerationShift) + 1;
}

[[nodiscard]] inline std::uint32_t owner_of(const shmtrace_event& event) noexcept {
  return static_cast<std::uint32_t>(event.header >> SHMTRACE_RECORD_OWNER_SHIFT);
}

[[nodiscard]] inline OwnerVerdict& verdict_for(Writer& writer, const Step& step,
                                               std::uint32_t owner) noexcept {
  return writer.owner_verdicts[(owner + step.number * 37U) % writer.owner_verdicts.size()];
}

/// Whether the writer's copy of the filter of `state` is the current one.
[[nodiscard]] inline bool is_prepared(const Writer& writer, abi::Switch state) noexcept {
  return writer.program_versions[abi::filter_of(state)] == version_of(state);
}

/// Stands beside abi::kAccept and abi::kReject for a step that needs accepts().
inline constexpr std::uint8_t kUndecided = abi::kAccept - 1;

/// Where an integer step leads.
[[nodiscard]] inline std::uint8_t after_integer(const Step& step,
                                                const shmtrace_event& event) noexcept {
  const std::uint64_t value =
      shmtrace_load_word(reinterpret_cast<const char*>(&event) + step.offset);
  return (value & step.mask) - step.low <= step.width ? step.if_true : step.if_false;
}

/// Runs a prepared filter, as far as that takes only integers and owners that it has met.
[[nodiscard]] inline std::uint8_t judge_quickly(Writer& writer, abi::Switch state,
                                                const shmtrace_event& event) noexcept {
  std::uint8_t next = 0;
  do {
    const Step& step = writer.steps[abi::filter_of(state)][next];
    if (step.is_integer) {
      next = after_integer(step, event);
      continue;
    }
    const OwnerVerdict& known = verdict_for(writer, step, owner_of(event));
    if (known.step != step.number || known.owner != owner_of(event)) return kUndecided;
    next = known.holds ? step.if_true : step.if_false;
  } while (next < abi::kAccept);
  return next;
}

/// Whether program `number` accepts the event. `state` is the tracepoint's switch.
[[nodiscard]] bool accepts(Writer& writer, std::uint32_t number, abi::Switch state,
                           const Pending& pending) noexcept;

/// Whether the trigger for `action` fires on this event. If so it has been counted and has changed
/// the settings, which the caller logs and publishes.
[[nodiscard]] bool fires(Writer& writer, abi::Action action, abi::Switch state,
                         const Pending& pending) noexcept;
void log_trigger(const Writer& writer, abi::Action action) noexcept;

}  // namespace shmtrace::runtime
