// Latencies and comparisons as text.
#pragma once

#include "analysis/latency/diff.hpp"
#include "analysis/latency/latency.hpp"
#include "output/common/latency_words.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string latency_text(const analysis::Latencies& latencies,
                                       const LatencyView& view);
[[nodiscard]] std::string comparison_text(const analysis::Comparison& comparison);

}  // namespace shmtrace::output
