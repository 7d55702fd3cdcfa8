// The interrupt counts of a recording with kernel events, as `info` shows them.
#pragma once

#include <string>

#include "model/trace_info.hpp"
#include "output/json/document.hpp"

namespace shmtrace::app {

/// These add nothing for a trace without counts.
void add_interrupts(const model::TraceInfo& info, output::Json& document);
[[nodiscard]] std::string interrupts_text(const model::TraceInfo& info);

}  // namespace shmtrace::app
