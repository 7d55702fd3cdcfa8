// A diagnosis as JSON.
#pragma once

#include <string>

#include "analysis/why/why.hpp"

namespace shmtrace::output {

/// `dump_command` is as for example_command().
[[nodiscard]] std::string why_json(const analysis::Diagnosis& diagnosis,
                                   const std::string& dump_command);

}  // namespace shmtrace::output
