// What a gate found, as JSON.
#pragma once

#include "analysis/check/check.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string checks_json(const std::vector<analysis::Check>& checks);

}  // namespace shmtrace::output
