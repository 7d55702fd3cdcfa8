#include "output/text/checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "output/common/buffer.hpp"
#include "output/common/latency_words.hpp"
#include "output/text/table.hpp"

namespace shmtrace::output {

std::string checks_text(const std::vector<analysis::Check>& checks) {
  const auto time = [](std::optional<std::uint64_t> ns) { return ns ? format_duration(*ns) : "-"; };
  const bool has_baselines = std::ranges::any_of(
      checks, [](const analysis::Check& check) { return !check.baselines_ns.empty(); });
  Table table({"", "what", ">value", ">limit", has_baselines ? "baselines" : ""});
  std::string doubts;
  std::size_t worse = 0;
  std::size_t untold = 0;
  for (const analysis::Check& check : checks) {
    std::string baselines;
    if (!check.baselines_ns.empty()) {
      const auto [least, most] = std::ranges::minmax(check.baselines_ns);
      baselines = time(least) + (time(least) == time(most) ? "" : " to " + time(most));
    }
    const char* verdict = check.is_ok() ? "ok" : check.doubt.empty() ? "WORSE" : "UNKNOWN";
    table.add({verdict, check.what, time(check.value_ns), time(check.limit_ns), baselines});
    if (!check.is_ok()) ++(check.doubt.empty() ? worse : untold);
    if (!check.doubt.empty()) {
      doubts += escaped("Cannot tell for " + check.what + ": " + check.doubt) + ".\n";
    }
  }
  const std::string all = counted(checks.size(), "check");
  const std::string verdict =
      passes(checks) ? fmt::format("Passed {}.\n", all)
      : untold == 0
          ? fmt::format("Failed {} of {}.\n", worse, all)
          : fmt::format("Failed {} of {}, of which {} cannot tell.\n", worse + untold, all, untold);
  return table.text() + "\n" + doubts + verdict;
}

}  // namespace shmtrace::output
