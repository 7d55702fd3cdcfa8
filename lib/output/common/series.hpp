// A timeline's figures as lines to draw, in the terminal or on a page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/timeline/activity.hpp"

namespace shmtrace::output {

/// By interval. It has no value where nothing was measured.
using Series = std::vector<std::optional<double>>;

/// Rate and mean depth are over the part of each interval that lies within the trace.
struct LayerLines {
  LayerLines(const analysis::Activity& activity, const analysis::Activity::OfLayer& layer);

  Series rate;  ///< Completed in a second.
  Series depth_mean;
  Series depth_max;
  Series p50_ns;
  Series p99_ns;
  Series max_ns;
};

struct GaugeLines {
  explicit GaugeLines(const analysis::Activity::Gauge& gauge);

  std::string title;  ///< Not escaped.
  Series mean;
  Series max;
};

/// The least and the greatest value, or zeros.
[[nodiscard]] std::pair<double, double> range_of(const Series& series);
/// "0.25", "16", "40.1k", "1.2M"
[[nodiscard]] std::string short_number(double value);
[[nodiscard]] std::string short_duration(double ns);
/// With all of its digits, for a tick on an axis: "0", "250 us", "1.25 s".
[[nodiscard]] std::string round_time(double ns);

}  // namespace shmtrace::output
