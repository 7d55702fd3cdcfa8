// A limit on a latency, as a user types it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/distribution.hpp"

namespace shmtrace::analysis {

struct Statistic {
  std::string_view name;
  std::uint64_t model::Statistics::*value;
  std::uint64_t least_count;  ///< Fewer values do not show it.
};

/// "bdev_io:p99=2ms", or for one stage "bdev_io:IO_SUBMIT->IO_DONE:p50=80us".
struct Limit {
  std::string text = {};
  std::string type = {};
  std::string from = {};  ///< Empty for the whole latency, like `to`.
  std::string to = {};
  Statistic statistic = {};
  std::uint64_t ns = 0;

  /// Throws UsageError.
  [[nodiscard]] static Limit parse(std::string_view text);
};

/// "20%" gives 0.2. Throws UsageError.
[[nodiscard]] double parse_tolerance(std::string_view text);

}  // namespace shmtrace::analysis
