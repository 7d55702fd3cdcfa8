// What both tools do around their work: messages, signals and the exit status.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/flags.hpp"
#include "model/problems.hpp"
#include "read/input/discovery.hpp"

namespace shmtrace::app {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kWrongUsage = 2;
inline constexpr int kDamaged = 3;

using Body = std::function<int(std::vector<std::string> words, model::Problems&)>;

/// Runs `body`, prints what it throws, and turns success into kDamaged if the input was damaged.
[[nodiscard]] int run_program(std::string_view name, int argc, char** argv, const Body& body);

/// Prints "PROGRAM: text" on standard error, escaped for the terminal.
void say(std::string_view text);
/// Prints `text` on standard error as it is.
void print_error(std::string_view text);

/// From now on SIGINT, SIGTERM and SIGHUP only set stop_signal(), and limit the wait for a full
/// pipe.
void catch_stop_signals();
/// The signal that asked to stop, or 0.
[[nodiscard]] int stop_signal() noexcept;
/// Whether it came from a key, and so went to the whole process group.
[[nodiscard]] bool is_stop_from_terminal() noexcept;

/// Raises the limit on open files as far as it goes, since each process of a set takes one.
void allow_many_files() noexcept;

/// -s, -p and -i.
void declare_segment_flags(Flags& flags, input::Wanted& wanted);

}  // namespace shmtrace::app
