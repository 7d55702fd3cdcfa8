// What a format's traces mean beyond what they declare. Readers follow these, and never ask which
// format a trace has.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "model/wire_rules.hpp"

namespace shmtrace::model {

struct NamedNumber {
  std::uint64_t number;
  std::string_view name;
};

/// Names for the values of one argument.
struct NamingRule {
  std::string_view tracepoints;
  std::string_view argument;
  std::span<const NamedNumber> names;
  std::span<const NamedNumber> of_owner_0 = {};  ///< If the numbers mean other things there.
};

/// The defaults are those of our own traces, which declare everything. Names are globs.
struct Rules {
  // Objects.
  /// The format guessed which tracepoints end objects, so the user may name others.
  bool has_guessed_ends = false;
  /// A dump goes on naming an object after its end, and across the start of another thread's
  /// wrapped ring. Analyses never do.
  bool dumps_outlast_objects = false;
  /// The format was printed by another tool. An object's address is the number of its id there,
  /// and one name may have several descriptions.
  bool objects_are_ids = false;
  /// An argument that may hold a parent of any type.
  std::string_view context_argument = {};
  /// An object that goes straight from this step to this end was freed, not completed.
  std::string_view parked_step = {};
  std::string_view freeing_end = {};
  /// So was one that had none of these steps, if the trace holds any of them.
  std::array<std::string_view, 2> working_steps = {};
  /// A begin of owner 0 with this value in this argument waits for news, and not for work.
  struct Listening {
    std::string_view begin;
    std::string_view argument;
    std::uint64_t value;
  } listening = {};
  /// An I/O has a child that carries it, and may be sent as several commands that name neither.
  struct Splitting {
    std::string_view io;
    std::string_view carrier;
    std::string_view command;
    /// The direction, the first block, and the count, which may be the size instead.
    std::array<std::string_view, 4> io_arguments;
    /// The direction, both halves of the first block, and the count less one in 16 bits.
    std::array<std::string_view, 4> command_arguments;
    std::array<std::uint64_t, 2> io_directions;  ///< Read, then write.
    std::array<std::uint64_t, 2> command_directions;
  } splitting = {};
  /// A pause is a silence too if this many begins lie within its own length on either side.
  std::size_t begins_of_busy_thread = 0;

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
  std::string_view how_to_have_objects = "declare them with begins() and ends(), and pass .object";

  // Gaps that the writer does not mark.
  /// The types that these tracepoints begin always go from a begin through steps to an end, with
  /// one context. Anything else at an address shows that events are missing.
  std::span<const std::string_view> witness_begins = {};
  /// Except for this step, which may follow the end.
  std::string_view step_after_end = {};

  // What people are told of numbers.
  std::span<const NamingRule> namings = {};
  std::string_view sized_in_blocks = {};  ///< The tracepoint whose size is not in bytes.

  /// Null unless a host's trace can be joined to its target's.
  const WireRules* wire = nullptr;
};

inline constexpr Rules kOwnRules;

}  // namespace shmtrace::model
