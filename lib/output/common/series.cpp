#include "output/common/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"

namespace shmtrace::output {

LayerLines::LayerLines(const analysis::Activity& activity,
                       const analysis::Activity::OfLayer& layer) {
  const auto if_known = [](bool is_known, auto value) {
    return is_known ? std::optional(static_cast<double>(value)) : std::nullopt;
  };
  for (std::size_t index = 0; index < activity.size(); ++index) {
    const analysis::LayerInterval& each = layer.intervals[index];
    const double coverage = activity.coverage(index);
    const double seconds = coverage * static_cast<double>(activity.interval_ns) / 1e9;
    // A sliver of an interval at either end has no rate to speak of.
    rate.push_back(if_known(coverage > 0.1 || activity.size() <= 2,
                            static_cast<double>(each.completed) / seconds));
    depth_mean.emplace_back(each.depth_mean / coverage);
    depth_max.emplace_back(static_cast<double>(each.depth_max));
    p50_ns.push_back(if_known(each.completed != 0, each.p50_ns));
    p99_ns.push_back(if_known(each.completed != 0, each.p99_ns));
    max_ns.push_back(if_known(each.completed != 0, each.max_ns));
  }
}

GaugeLines::GaugeLines(const analysis::Activity::Gauge& gauge)
    : title(gauge.name + (gauge.owner.empty() ? "" : " of " + gauge.owner)) {
  for (const analysis::GaugeInterval& each : gauge.intervals) {
    const bool is_known = each.count != 0 && std::isfinite(each.sum);
    mean.push_back(is_known ? std::optional(each.mean()) : std::nullopt);
    max.push_back(is_known ? std::optional(each.max) : std::nullopt);
  }
}

std::pair<double, double> range_of(const Series& series) {
  std::optional<std::pair<double, double>> range;
  for (const std::optional<double>& value : series) {
    if (!value) continue;
    const auto [least, most] = range.value_or(std::pair(*value, *value));
    range = {std::min(least, *value), std::max(most, *value)};
  }
  return range.value_or(std::pair(0.0, 0.0));
}

std::string short_number(double value) {
  for (const auto& [unit, letter] : {std::pair(1e9, "G"), {1e6, "M"}, {1e3, "k"}}) {
    if (std::abs(value) >= 0.9995 * unit) return fmt::format("{:.3g}{}", value / unit, letter);
  }
  return fmt::format("{:.3g}", value);
}

std::string short_duration(double ns) {
  return format_duration(static_cast<std::uint64_t>(std::clamp(ns, 0.0, 1e19)));
}

std::string round_time(double ns) {
  for (const auto& [unit, name] : {std::pair(1e9, "s"), {1e6, "ms"}, {1e3, "us"}, {1.0, "ns"}}) {
    if (std::abs(ns) >= unit) return fmt::format("{:.14g} {}", ns / unit, name);
  }
  return "0";
}

}  // namespace shmtrace::output
