// Deepest stacks, as ftrace's table and as JSON.
#pragma once

#include "model/stack_use.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string stacks_text(const model::Stacks& stacks);
[[nodiscard]] std::string stacks_json(const model::Stacks& stacks);

}  // namespace shmtrace::output
