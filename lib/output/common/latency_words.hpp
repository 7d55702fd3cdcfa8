// Phrases that the terminal and the report share. None of them is escaped.
#pragma once

#include <string>
#include <vector>

#include "analysis/latency/latency.hpp"

namespace shmtrace::output {

/// The optional parts of a table of latencies.
struct LatencyView {
  bool shows_histogram = false;
  bool shows_slowest = false;
  bool shows_open = false;
};

/// "request (r)", or among several processes "1:server request (r)".
[[nodiscard]] std::string type_title(const analysis::TypeName& type);
/// "bdev_io (i) under request (r)". Numbered types go by their tracepoints: "BDEV_IO (i) under r".
[[nodiscard]] std::string layer_title(const analysis::Layer& layer);
/// "633 complete, 4 abandoned"
[[nodiscard]] std::string outcomes_text(const analysis::Breakdown& breakdown);
/// "REQ_NEW -> REQ_EXECUTING"
[[nodiscard]] inline std::string stage_title(const analysis::Stage& stage) {
  return stage.from + " -> " + stage.to;
}
/// "99.6%"
[[nodiscard]] std::string percent(double share);
/// "1 event", "2 events"
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

/// "queue1 size=4096 op=read". An owner that the object's first event had is not repeated.
[[nodiscard]] std::string details_text(const analysis::Timeline& timeline,
                                       const analysis::TimelineEvent& event);
/// Where the time went: the longest wait, stalls and kernel causes, as one sentence each.
[[nodiscard]] std::vector<std::string> findings(const analysis::Timeline& timeline,
                                                const model::TimeScale& scale);

/// That events are missing, for a result that has no line for each loss.
[[nodiscard]] std::string loss_remark(std::uint64_t lost_events, std::uint64_t gaps);
[[nodiscard]] std::string unmatched_waits_remark(std::uint64_t waits);

/// Why there is nothing to show, or what limits the figures, each with the next step.
[[nodiscard]] std::vector<std::string> latency_remarks(const analysis::Latencies& latencies,
                                                       const core::TraceSet& traces);

}  // namespace shmtrace::output
