#pragma once

#include <deque>
#include <string>

#include "formats/recording/writer.hpp"

namespace shmtrace::app {

/// Events, losses and bytes for each thread of a finished recording, and their totals.
[[nodiscard]] std::string summarise(const std::deque<recording::Writer>& writers,
                                    const std::string& path);
[[nodiscard]] model::Account total_of(const std::deque<recording::Writer>& writers);

/// Says so if a trace holds no events, and why that may be.
void warn_of_no_events(const model::TraceInfo& info);

}  // namespace shmtrace::app
