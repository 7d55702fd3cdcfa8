// Stalls that another tool logged: rows of cpu, tid, start and end.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "model/problems.hpp"

namespace shmtrace::analysis {

struct LoggedStall {
  std::uint32_t cpu = 0;
  std::uint32_t tid = 0;  ///< 0 if the log has none.
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

struct StallLog {
  std::string path;
  std::vector<LoggedStall> stalls = {};
  bool has_units = false;  ///< Its header names one, so the times are in nanoseconds now.
};

inline constexpr std::size_t kMostGaps = std::size_t{1} << 20;

/// A row that does not parse is damage, and is skipped. Throws Error if no row parses, unless the
/// file has a header and nothing else; for a header that does not name the columns; and past
/// kMostGaps.
[[nodiscard]] StallLog read_stall_log(const File& file, model::Problems& problems);

}  // namespace shmtrace::analysis
