// A gate: whether a run keeps to its limits, and is no slower than its baselines.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/check/limit.hpp"
#include "analysis/latency/latency.hpp"

namespace shmtrace::analysis {

/// One that cannot tell lacks a value or a limit, and fails.
struct Check {
  std::string what = {};  ///< In the form of a limit: "request:p99".
  std::optional<std::uint64_t> value_ns = {};
  std::optional<std::uint64_t> limit_ns = {};
  std::vector<std::uint64_t> baselines_ns = {};
  std::string doubt = {};  ///< Why it cannot tell, and what to record instead.

  [[nodiscard]] bool is_ok() const noexcept {
    return value_ns && limit_ns && *value_ns <= *limit_ns;
  }
};

[[nodiscard]] bool passes(const std::vector<Check>& checks) noexcept;

/// A trace's latencies, and what to call it.
struct MeasuredRun {
  std::string name;
  Latencies latencies;
};

/// A limit whose type and stage a trace has.
class BoundLimit {
 public:
  /// Throws UsageError.
  BoundLimit(Limit limit, const model::Schema& schema);
  /// Over all layers of its type.
  [[nodiscard]] Check check(const MeasuredRun& run) const;

 private:
  Limit limit_;
  std::vector<TypeName> types_;
};

inline constexpr double kDefaultTolerance = 0.2;

/// The median and p99 of each layer and stage that all baselines have often enough.
[[nodiscard]] std::vector<Check> check_against(const std::vector<MeasuredRun>& baselines,
                                               const MeasuredRun& run, double tolerance);

}  // namespace shmtrace::analysis
