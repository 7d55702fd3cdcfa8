// Creates a file to write without destroying what had its name.
#pragma once

#include <string>

#include "base/file.hpp"

namespace shmtrace::recording {

/// "-" is standard output. A regular file of that name is kept as PATH.old. Throws Error if `path`
/// is a segment, or a recording that is being written.
[[nodiscard]] File create_output(const std::string& path);

/// Throws what create_output() is likely to, and changes nothing.
void check_output(const std::string& path);

}  // namespace shmtrace::recording
