// Latencies and comparisons as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/latency/diff.hpp"
#include "output/common/latency_words.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string latency_json(const analysis::Latencies& latencies,
                                       const LatencyView& view);
[[nodiscard]] std::string comparison_json(const analysis::Comparison& comparison);

/// `type`, `prefix` and `parent_prefix`.
[[nodiscard]] nlohmann::ordered_json layer_json(const analysis::Layer& layer);
/// Sets `count`, `min_ns` and so on.
void add_statistics(nlohmann::ordered_json& object, const model::Distribution& durations);

}  // namespace shmtrace::output
