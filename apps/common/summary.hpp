#pragma once

#include <string>

#include "formats/recording/writer.hpp"

namespace shmtrace::app {

/// Events, losses and bytes for each thread of a finished recording, and their totals.
[[nodiscard]] std::string summarise(const recording::Writer& writer, const std::string& path);

/// Says so if a trace holds no events, and why that may be.
void warn_of_no_events(const model::TraceInfo& info);

}  // namespace shmtrace::app
