// Takes a trace through one of the reading commands, and checks the form of what it prints.
#pragma once

#include "base/file.hpp"
#include "fuzz/targets.hpp"

namespace shmtrace::fuzz {

/// Throws Error as the command would, and std::logic_error if the output breaks a promise.
void run_command(unsigned command, File trace, Depth depth);

void require(bool holds, const char* promise);
void check_json(std::string_view text);

}  // namespace shmtrace::fuzz
