// What the tools add to write_output(): they know the files that must not be replaced.
#pragma once

#include <functional>
#include <string>

#include "base/output/output_file.hpp"

namespace shmtrace::app {

/// Throws Error if `path` cannot be written, or if that would replace an input, a segment or a
/// recording that is being written. Changes nothing.
void check_output(const std::string& path);

/// check_output(), then write_output(). Throws ClosedPipe if its reader has gone.
void save_as(const std::string& path, const std::function<void(File)>& fill);

}  // namespace shmtrace::app
