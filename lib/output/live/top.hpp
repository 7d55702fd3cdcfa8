// One interval of running applications, as a screenful of text or a line of JSON.
#pragma once

#include <string>

#include "analysis/live/reading.hpp"

namespace shmtrace::output {

struct Frame {
  analysis::Readings readings = {};
  std::uint64_t interval_ns = 1;
  std::uint64_t wall_ns = 0;  ///< Of its end.
  // Since the start, so that a glance away hides neither.
  std::uint64_t all_lost = 0;
  std::uint64_t all_stalls = 0;

  [[nodiscard]] double per_second(std::uint64_t count) const noexcept {
    return static_cast<double>(count) * 1e9 / static_cast<double>(interval_ns);
  }
  /// How many were in flight on average.
  [[nodiscard]] double depth_of(const analysis::LayerReading& layer) const noexcept {
    return layer.busy_ns / static_cast<double>(interval_ns);
  }
};

/// Of each application it lists that many of the busiest owners, and as many gauges.
[[nodiscard]] std::string top_text(const Frame& frame, std::size_t most_rows);
/// The most of top_text() that fits, without a newline at its end.
[[nodiscard]] std::string top_screen(const Frame& frame, const std::string& message,
                                     std::size_t rows, std::size_t columns);
[[nodiscard]] std::string top_json(const Frame& frame);

}  // namespace shmtrace::output
