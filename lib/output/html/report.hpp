// Findings, plots, latency, stalls and losses as one page, with no script and no other file.
#pragma once

#include "analysis/latency/latency.hpp"
#include "analysis/stalls/stalls.hpp"
#include "analysis/timeline/activity.hpp"
#include "analysis/why/why.hpp"
#include "model/accounts.hpp"

namespace shmtrace::output {

inline constexpr std::size_t kMostReportedObjects = 20;
inline constexpr std::size_t kMostReportedFindings = 10;
inline constexpr std::size_t kPlottedIntervals = 400;

struct Report {
  core::TraceSet traces;
  std::vector<std::string> selection;  ///< As the user typed it.
  analysis::Latencies latencies;       ///< With heat maps.
  analysis::Stalls stalls;
  model::Accounts accounts;
  analysis::Diagnosis diagnosis = {};
  std::vector<analysis::Timeline> examples = {};  ///< Of the first findings, in their order.
  analysis::Activity activity = {};
  std::string dump_command = {};  ///< As for example_command().
};

/// Every list in it has a cap, and says what it leaves out.
[[nodiscard]] std::string report_html(const Report& report,
                                      const std::vector<std::string>& warnings);

}  // namespace shmtrace::output
