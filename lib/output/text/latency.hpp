// Latencies and comparisons as text.
#pragma once

#include "analysis/latency/diff.hpp"
#include "analysis/latency/latency.hpp"
#include "output/common/latency_words.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string latency_text(const analysis::Latencies& latencies,
                                       const LatencyView& view);
[[nodiscard]] std::string comparison_text(const analysis::Comparison& comparison);

/// The label, the count, p50 to p99.9, the maximum, and `last`.
[[nodiscard]] std::vector<std::string> statistics_row(std::string label,
                                                      const model::Distribution& durations,
                                                      std::string last);

}  // namespace shmtrace::output
