// The text of the kernel's `stack_trace` file.
#pragma once

#include <optional>

#include "base/file.hpp"
#include "model/problems.hpp"
#include "model/stack_use.hpp"

namespace shmtrace::ftrace {

[[nodiscard]] bool is_stack_heading(std::string_view line) noexcept;

/// Nothing unless the file's first megabyte has the table's heading. Of several tables, as in a
/// saved terminal session, each that has frames gives one stack.
[[nodiscard]] std::optional<model::Stacks> read_stack_text(const File& file,
                                                           model::Problems& problems);

}  // namespace shmtrace::ftrace
