// One fuzz target for each parser.
#pragma once

#include <span>
#include <string_view>

namespace shmtrace::fuzz {

/// How far a trace goes: through its parser and the tracker, or through a whole command as well.
enum class Depth { reader, command };

struct Target {
  std::string_view name;
  /// Returns whether the parser accepted the input. Any exception that leaves it is a finding.
  bool (*run)(std::string_view input, Depth depth);
};

[[nodiscard]] std::span<const Target> targets() noexcept;

/// The first byte of a trace target's input chooses one of this many commands.
inline constexpr unsigned kCommands = 13;

}  // namespace shmtrace::fuzz
