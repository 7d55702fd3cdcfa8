// Stalls and their causes as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/stalls/stalls.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::output {

/// Sets `causes`, `unexplained_ns`, `kernel_events_lost` and the keys that qualify them.
void add_explanation(nlohmann::ordered_json& object, const analysis::Explanation& explanation);
[[nodiscard]] nlohmann::ordered_json stall_json(const analysis::Stall& stall,
                                                const model::TimeScale& scale);

void write_stalls_json(const analysis::Stalls& stalls, const Sink& sink);

}  // namespace shmtrace::output
