#pragma once

#include "model/stack_use.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::analysis {

/// The deepest stack of each selected thread since the last reset, with names.
[[nodiscard]] model::Stacks find_stacks(const core::Reader& reader);

}  // namespace shmtrace::analysis
