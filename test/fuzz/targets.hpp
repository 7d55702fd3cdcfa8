// One fuzz target for each parser.
#pragma once

#include <span>
#include <string_view>

namespace shmtrace::fuzz {

struct Target {
  std::string_view name;
  /// Returns whether the parser accepted the input. Any exception that leaves it is a finding.
  bool (*run)(std::string_view input);
};

[[nodiscard]] std::span<const Target> targets() noexcept;

/// The first byte of a trace target's input chooses one of this many commands.
inline constexpr unsigned kCommands = 10;

}  // namespace shmtrace::fuzz
