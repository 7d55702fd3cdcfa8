// The report's pictures, as inline SVG.
#pragma once

#include "analysis/latency/latency.hpp"
#include "analysis/stalls/stalls.hpp"

namespace shmtrace::output {

/// Latency over time, with the losses and the listed stalls on the same axis.
[[nodiscard]] std::string heat_map_chart(const analysis::Layer& layer,
                                         const analysis::Latencies& latencies,
                                         const analysis::Stalls& stalls);

/// A row for each object of the timeline, cut into its stages.
[[nodiscard]] std::string waterfall_chart(const analysis::Timeline& timeline,
                                          const model::TimeScale& scale);

}  // namespace shmtrace::output
