// Takes a trace through one of the reading commands, and checks the form of what it prints.
#pragma once

#include "base/file.hpp"

namespace shmtrace::fuzz {

/// Throws Error as the command would, and std::logic_error if the output breaks a promise.
void run_command(unsigned command, File trace);

void require(bool holds, const char* promise);

}  // namespace shmtrace::fuzz
