// What a format's traces mean beyond what they declare. Readers follow these, and never ask which
// format a trace has.
#pragma once

#include <string_view>

namespace shmtrace::model {

/// The defaults are those of our own traces, which declare everything. Names are globs.
struct Rules {
  // Objects.
  /// The format guessed which tracepoints end objects, so the user may name others.
  bool has_guessed_ends = false;
  /// A dump goes on naming an object after its end, and across the start of another thread's
  /// wrapped ring. Analyses never do.
  bool dumps_outlast_objects = false;
  /// An argument that may hold a parent of any type.
  std::string_view context_argument = {};
  /// An object that goes straight from this step to this end was freed, not completed.
  std::string_view parked_step = {};
  std::string_view freeing_end = {};

  // Names and values.
  /// Types have numbers for names, so people know them by the first words of their tracepoints.
  bool has_numbered_types = false;
  /// An owner is a plain number, and its letter belongs to the tracepoint.
  bool has_numbered_owners = false;
  /// The JSON document prints every integer as unsigned.
  bool has_unsigned_json = false;
  /// The trace names no CPUs, but lcore N stays on CPU N.
  bool pins_lcores = false;

  // Advice, for a trace without events or without objects. {groups} stands for those with objects.
  std::string_view how_to_enable_events =
      "enable some with SHMTRACE_ENABLE=all, or with `shmtrace enable all` while the application "
      "runs";
  std::string_view how_to_enable_objects =
      "enable them with SHMTRACE_ENABLE={groups} and see that events pass .object";
};

inline constexpr Rules kOwnRules;

}  // namespace shmtrace::model
