#pragma once

#include <string>

namespace shmtrace::app {

/// Whether one of this process's descendants has that file mapped.
[[nodiscard]] bool is_used_by_descendant(const std::string& path);

}  // namespace shmtrace::app
