// What the report's charts share: their width, the time axis and round ticks.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/latency/latency.hpp"
#include "output/html/html.hpp"

namespace shmtrace::output {

inline constexpr double kChartWidth = 1000;
inline constexpr double kPlotLeft = 70;
inline constexpr double kPlotWidth = kChartWidth - kPlotLeft - 30;

/// The least of 1, 2 or 5 times a power of ten that is at least `rough`, which is positive.
[[nodiscard]] inline double round_step(double rough) noexcept {
  const double power = std::pow(10, std::floor(std::log10(rough)));
  return power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
}

/// At most six round values from `least` to `most`, for a logarithmic scale.
[[nodiscard]] inline std::vector<double> logarithmic_ticks(double least, double most) {
  const double decades = std::log10(std::max(most, 1.0) / std::max(least, 1.0));
  const int stride = decades > 12 ? 3 : decades > 6 ? 2 : 1;
  std::vector<double> ticks;
  for (int exponent = 0; exponent < 20; exponent += stride) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, exponent);
      if (value >= least && value <= most && (factor == 1 || decades < 2.1)) ticks.push_back(value);
    }
  }
  return ticks;
}

/// A line across the plot, with its label on the left.
[[nodiscard]] inline std::string level_line(double y, const std::string& label) {
  return fmt::format(
      R"(<path class=grid d="M{0} {1:.1f}h{2}"/><text class=end x={3} y={4:.1f}>{5}</text>)",
      kPlotLeft, y, kPlotWidth, kPlotLeft - 6, y + 4, label);
}

/// Places nanoseconds from `from` to `until` across the plot.
struct TimeAxis {
  double from;
  double until;

  [[nodiscard]] double x_of(double ns) const noexcept {
    return kPlotLeft + kPlotWidth * std::clamp((ns - from) / std::max(until - from, 1.0), 0.0, 1.0);
  }

  [[nodiscard]] double step() const noexcept {
    return round_step(std::max((until - from) / 10, 1.0));
  }
  [[nodiscard]] std::vector<double> round_values() const {
    std::vector<double> values;
    for (int index = 0; index <= 10; ++index) {
      const double ns = (std::ceil(from / step()) + index) * step() + 0.0;
      if (ns <= until) values.push_back(ns);
    }
    return values;
  }

  [[nodiscard]] std::string grid(double top, double bottom) const {
    std::string path;
    for (const double ns : round_values())
      path += fmt::format("M{:.1f} {}V{}", x_of(ns), top, bottom);
    return "<path class=grid d=\"" + path + "\"/>";
  }

  /// The grid, with labels below it in the unit that suits the step between them.
  [[nodiscard]] std::string ticks(double top, double bottom) const {
    const auto [unit, name] = step() >= 1e8 || until >= 1e9   ? std::pair(1e9, "s")
                              : step() >= 1e5 || until >= 1e7 ? std::pair(1e6, "ms")
                                                              : std::pair(1e3, "us");
    std::string markup = grid(top, bottom + 4);
    for (const double ns : round_values()) {
      markup += fmt::format("<text class=mid x={:.1f} y={}>{:.12g} {}</text>", x_of(ns),
                            bottom + 17, ns / unit, name);
    }
    return markup;
  }

  [[nodiscard]] std::string bar(std::string_view style, double start, double end, double y,
                                double height, const std::string& title) const {
    return fmt::format(
        R"(<rect class="{}" x={:.1f} y={} width={:.1f} height={}><title>{}</title></rect>)", style,
        x_of(start), y, std::max(x_of(end) - x_of(start), 1.5), height, html(title));
  }
};

[[nodiscard]] inline std::string chart(double height, std::string_view label,
                                       const std::string& content) {
  return fmt::format(R"(<svg viewBox="0 0 {} {}" role=img aria-label="{}">{}</svg>)", kChartWidth,
                     height, label, content);
}

/// From the first selected object to the last. Every chart over time has this one.
[[nodiscard]] inline TimeAxis axis_of(const analysis::Latencies& latencies) {
  const model::TimeScale& scale = latencies.scale;
  return {static_cast<double>(scale.offset_ns(latencies.first_tsc)),
          static_cast<double>(scale.offset_ns(std::max(latencies.first_tsc, latencies.last_tsc)))};
}

}  // namespace shmtrace::output
