// What a gate found, as a table.
#pragma once

#include "analysis/check/check.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string checks_text(const std::vector<analysis::Check>& checks);

}  // namespace shmtrace::output
