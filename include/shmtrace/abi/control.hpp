// The control area: the only part of a segment that tools store to.
//
// The application trusts none of it. It bounds every index, and copies and verifies every program.
#pragma once

#include <shmtrace/abi/ring.hpp>

#include <array>
#include <cstdint>

namespace shmtrace::abi {

inline constexpr std::uint32_t kMaxTracepoints = 4096;

/// A tracepoint's switch: a digest of Settings, and a generation. Zero is off.
///
/// A thread writes inline only while a switch equals the last one that it checked out of line.
/// Whoever changes Settings derives every switch again under a new generation, which sends each
/// thread out of line once to look.
using Switch = std::uint32_t;
inline constexpr Switch kEnabled = 1;
inline constexpr Switch kTriggered = 2;
inline constexpr unsigned kFilterShift = 2;  ///< Bits 2-8: the filter's program, 0 for none.
inline constexpr Switch kFilterMask = 0x7f << kFilterShift;
inline constexpr unsigned kGenerationShift = 9;

using Switches = std::array<Switch, kMaxTracepoints>;

[[nodiscard]] constexpr std::uint32_t filter_of(Switch value) noexcept {
  return (value & kFilterMask) >> kFilterShift;
}

/// Compares one field with a constant, then jumps forwards.
struct Instruction {
  std::uint64_t constant;  ///< For text: its offset in Program::text, and its length << 32.
  std::uint8_t field;
  std::uint8_t type;
  std::uint8_t comparison;
  std::uint8_t if_true;  ///< A later instruction, kAccept or kReject.
  std::uint8_t if_false;
  std::array<std::uint8_t, 3> unused;
  bool operator==(const Instruction&) const = default;
};
inline constexpr std::uint8_t kAccept = 0xfe;
inline constexpr std::uint8_t kReject = 0xff;
inline constexpr std::size_t kMaxComparisons = 32;
inline constexpr std::size_t kMaxExpressionBytes = 511;

struct Program {
  std::uint64_t checksum;
  std::uint64_t length;
  std::array<Instruction, kMaxComparisons> code;
  std::array<char, kMaxExpressionBytes + 1> text;  ///< The expression as it was typed.
  bool operator==(const Program&) const = default;
};
inline constexpr std::uint32_t kPrograms = 128;  ///< Number 0 stands for none.

enum class Action : std::uint8_t { trace_on, trace_off };
inline constexpr std::uint32_t kUnlimited = 0xffffffff;

struct Trigger {
  std::uint16_t is_set;
  std::uint16_t condition;  ///< A program, or 0.
  std::uint32_t remaining;  ///< Counted down by the application, unless kUnlimited.
};

struct TracepointSettings {
  std::uint32_t is_enabled;
  std::uint32_t filter;             ///< A program, or 0.
  std::array<Trigger, 2> triggers;  ///< By Action.
};

/// One item of an event list, kept for tracepoints that register later. Later rules win.
struct Rule {
  std::uint8_t enables;
  std::array<char, 255> item;
};
inline constexpr std::size_t kMaxRules = 128;

/// The stack tracer has a tracepoint's switch and settings, and writes no records.
inline constexpr std::uint32_t kStackTracerId = 3;

/// Globs, each followed by a newline.
using Globs = std::array<char, 1024>;

/// Which calls are written. One whose checksum fails lets all through.
struct FunctionFilter {
  std::uint64_t checksum;
  std::uint64_t max_depth;  ///< 0 for no limit.
  Globs root;
  Globs only;
  Globs skip;
};

struct FunctionSettings {
  std::uint64_t has_hooks;  ///< Set by the application once the hooks are loaded.
  /// Rises before the hooks resume after they may have missed a call, or under another filter.
  /// Threads then forget the calls that they have open.
  std::uint32_t epoch;
  std::uint32_t stack_epoch;  ///< Rises to discard every thread's deepest stack.
  FunctionFilter filter;
};

/// What a forked child inherits.
struct Settings {
  std::uint32_t generation;
  std::uint32_t is_off;
  std::uint64_t doubtful_types;  ///< See LogEntry.
  std::uint32_t rules_version;   ///< Rises after each change of the rules.
  std::uint32_t rule_count;
  std::array<std::uint64_t, kMaxLcores / 64> muted_lcores;
  std::array<Rule, kMaxRules> rules;
  std::array<TracepointSettings, kMaxTracepoints> tracepoints;
  std::array<Program, kPrograms> programs;
  FunctionSettings functions;
};

/// An object type's bit in a set of types. Letters have a bit each.
[[nodiscard]] constexpr std::uint64_t type_bit(char prefix) noexcept {
  return std::uint64_t{1} << (static_cast<unsigned char>(prefix) % 64);
}

/// Which objects a change interrupts: those of these types on these lcores (modulo 256).
struct Scope {
  std::uint64_t types;
  std::array<std::uint64_t, 4> lcores;
};
inline constexpr Scope kEverything = {~0ULL, {~0ULL, ~0ULL, ~0ULL, ~0ULL}};

inline constexpr std::size_t kMaxLogText = 439;

struct LogEntry {
  std::uint64_t checksum;
  std::uint64_t number;  ///< From 1.
  std::uint64_t tsc;
  Scope scope;
  /// Types whose begins and ends are both filtered from here on, so that pairs may be wrong.
  std::uint64_t doubtful_types;
  std::array<char, kMaxLogText + 1> text;
};
static_assert(sizeof(LogEntry) == 512);

struct Log {
  alignas(64) std::uint64_t count;    ///< Raised atomically to claim an entry.
  std::array<LogEntry, 256> entries;  ///< Number n is at (n - 1) % 256.
};

struct Control {
  std::uint64_t clear_tsc;  ///< Readers count earlier events as cleared.
  Settings settings;
  Log changes;  ///< Apart from the marks, so that many marks cannot push out a change.
  Log marks;
};

}  // namespace shmtrace::abi
