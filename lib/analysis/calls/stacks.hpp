#pragma once

#include "read/core/reader.hpp"
#include "model/stack_use.hpp"

namespace shmtrace::analysis {

/// The deepest stack of each selected thread since the last reset, with names.
[[nodiscard]] model::Stacks find_stacks(const model::Reader& reader);

}  // namespace shmtrace::analysis
