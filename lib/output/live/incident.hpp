// A saved incident for programs: as a line of JSON, and as the environment of a command.
#pragma once

#include <string>
#include <vector>

#include "capture/watch/saved.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string incident_json(const capture::Saved& saved);

/// "SHMTRACE_KIND=slow" and so on, for each key of that line but the remarks, and the line itself.
/// All are always there. Control characters are escaped, except in the file's path.
[[nodiscard]] std::vector<std::string> incident_variables(const capture::Saved& saved);

}  // namespace shmtrace::output
