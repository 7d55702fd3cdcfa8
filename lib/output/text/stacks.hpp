// Deepest stacks as ftrace's table.
#pragma once

#include "model/stack_use.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string stacks_text(const model::Stacks& stacks);

}  // namespace shmtrace::output
