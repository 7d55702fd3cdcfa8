// Tells quickly that a trace has no witness of a gap, as most have none.
#pragma once

#include "model/glance.hpp"
#include "read/input/witness.hpp"

namespace shmtrace::input {

/// Looks at each lane by itself, on several threads, without sorting or merging. So true means only
/// that a closer look is needed. `glancer` may be null.
[[nodiscard]] bool may_have_witness(model::Source& source, const model::Glancer* glancer,
                                    const std::vector<WitnessRole>& roles);

}  // namespace shmtrace::input
