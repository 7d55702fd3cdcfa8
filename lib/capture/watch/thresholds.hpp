// How long an object of each type, or a stall, may take before it is an incident.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/schema.hpp"

namespace shmtrace::capture {

/// In nanoseconds.
class Thresholds {
 public:
  /// Takes "[TYPE=]TIME", or several joined by commas. TYPE is whatever `latency` calls an object
  /// type, or "stall". Throws UsageError.
  void add(std::string_view text);

  [[nodiscard]] bool empty() const noexcept { return !general_ && !stalls_ && by_type_.empty(); }
  /// Nothing for a type that no tracepoint ends.
  [[nodiscard]] std::optional<std::uint64_t> of(const model::Schema& schema,
                                                std::uint16_t type) const;
  /// Its own, or else the one without a type, or else the shortest.
  [[nodiscard]] std::uint64_t of_stalls() const;
  /// What is wrong with each TYPE that can never match in this trace.
  [[nodiscard]] std::vector<std::string> complaints(const model::Schema& schema) const;

 private:
  std::optional<std::uint64_t> general_;
  std::optional<std::uint64_t> stalls_;
  std::map<std::string, std::uint64_t> by_type_;
};

}  // namespace shmtrace::capture
