#include "output/html/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "model/thread_label.hpp"
#include "output/html/html.hpp"

namespace shmtrace::output {
namespace {

using analysis::HeatMap;

constexpr double kChartWidth = 1000;
constexpr double kPlotLeft = 70;
constexpr double kPlotWidth = kChartWidth - kPlotLeft - 30;

/// Places nanoseconds from `from` to `until` across the plot.
struct TimeAxis {
  double from;
  double until;

  [[nodiscard]] double x_of(double ns) const noexcept {
    return kPlotLeft + kPlotWidth * std::clamp((ns - from) / std::max(until - from, 1.0), 0.0, 1.0);
  }

  /// Round values, in the unit that suits the step between them.
  [[nodiscard]] std::string ticks(double top, double bottom) const {
    const double rough = std::max((until - from) / 8, 1.0);
    double step = std::pow(10, std::floor(std::log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    const auto [unit, name] = step >= 1e8   ? std::pair(1e9, "s")
                              : step >= 1e5 ? std::pair(1e6, "ms")
                                            : std::pair(1e3, "us");
    std::string markup;
    for (int index = 0; index <= 10; ++index) {
      const double ns = (std::ceil(from / step) + index) * step + 0.0;
      if (ns > until) break;
      markup += fmt::format(
          R"(<path class=grid d="M{0:.1f} {1}V{2}"/><text class=mid x={0:.1f} y={3}>{4:.12g} {5}</text>)",
          x_of(ns), top, bottom + 4, bottom + 17, ns / unit, name);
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

std::string chart(double height, std::string_view label, const std::string& content) {
  return fmt::format(R"(<svg viewBox="0 0 {} {}" role=img aria-label="{}">{}</svg>)", kChartWidth,
                     height, label, content);
}

class HeatPlot {
 public:
  static constexpr double kTop = 14;
  static constexpr double kHeight = 170;
  static constexpr double kBottom = kTop + kHeight;

  HeatPlot(const analysis::Layer& layer, const TimeAxis& axis) : heat_(layer.heat), axis_(axis) {
    const model::Statistics all = layer.total.statistics();
    first_row_ = model::Distribution::bucket_of(all.min_ns, HeatMap::kRowBits);
    rows_ = model::Distribution::bucket_of(all.max_ns, HeatMap::kRowBits) + 1 - first_row_;
  }

  [[nodiscard]] std::string latency_labels() const {
    std::string markup;
    for (std::size_t row = 0; row < rows_; row += (rows_ + 5) / 6) {
      markup += fmt::format(
          R"(<path class=grid d="M{0} {1:.1f}h{2}"/><text class=end x={3} y={4:.1f}>{5}</text>)",
          kPlotLeft, y_of(row), kPlotWidth, kPlotLeft - 6, y_of(row) + 4,
          format_duration(model::Distribution::floor_of(first_row_ + row, HeatMap::kRowBits)));
    }
    return markup;
  }

  /// One path for each shade. Shades are logarithmic, so that a single slow object shows.
  [[nodiscard]] std::string cells() const {
    std::uint64_t fullest = 2;
    for (const HeatMap::Column& column : heat_.columns()) {
      for (const std::uint64_t count : column.rows) fullest = std::max(fullest, count);
    }
    std::array<std::string, 6> paths;
    const auto column_ns = static_cast<double>(heat_.column_ns());
    double start = axis_.from;
    for (const HeatMap::Column& column : heat_.columns()) {
      for (std::size_t row = first_row_; row < column.rows.size(); ++row) {
        if (column.rows[row] == 0) continue;
        const double shade = std::log(column.rows[row]) / std::log(fullest) * (paths.size() - 1);
        paths[static_cast<std::size_t>(std::lround(shade))] += fmt::format(
            "M{0:.0f} {1:.0f}H{2:.0f}V{3:.0f}H{0:.0f}", axis_.x_of(start), y_of(row - first_row_),
            axis_.x_of(start + column_ns), y_of(row - first_row_ + 1));
      }
      start += column_ns;
    }
    std::string markup;
    for (std::size_t shade = 0; shade < paths.size(); ++shade) {
      markup += fmt::format(R"(<path class="cells h{}" d="{}"/>)", shade, paths[shade]);
    }
    return markup;
  }

 private:
  [[nodiscard]] double y_of(std::size_t row) const noexcept {
    return kBottom - kHeight * static_cast<double>(row) / static_cast<double>(rows_);
  }

  const HeatMap& heat_;
  const TimeAxis& axis_;
  std::size_t first_row_;
  std::size_t rows_;
};

/// The stages of one object. Returns nothing if all lie outside the axis.
std::string waterfall_row(const analysis::Timeline& timeline, const std::string& id,
                          const model::TimeScale& scale, const TimeAxis& axis, double y) {
  constexpr double kLetterWidth = 6.4;
  const analysis::Timeline::Wait& wait = timeline.longest_wait;
  const auto ns_of = [&](std::uint64_t tsc) {
    return static_cast<double>(scale.ns_between(timeline.begin_tsc, tsc));
  };
  std::string markup;
  const analysis::TimelineEvent* before = nullptr;
  std::size_t stage = 0;
  for (const analysis::TimelineEvent& event : timeline.events) {
    if (event.id != id) continue;
    const analysis::TimelineEvent* from = std::exchange(before, &event);
    if (from == nullptr || event.tsc < timeline.begin_tsc || from->tsc > timeline.end_tsc) continue;
    const double start = ns_of(from->tsc);
    const double end = std::max(start, ns_of(event.tsc));  // It may have come too late to sort.
    const std::string duration =
        format_duration(scale.ns(event.tsc - std::min(event.tsc, from->tsc)));
    const std::string title = from->name + " → " + event.name + ": " + duration;
    const bool is_longest = from->tsc == wait.start_tsc && event.tsc == wait.end_tsc;
    markup += axis.bar(is_longest         ? "longest"
                       : ++stage % 2 != 0 ? "odd"
                                          : "even",
                       start, end, y, 20, title);
    const auto room = static_cast<std::size_t>((axis.x_of(end) - axis.x_of(start)) / kLetterWidth);
    if (room <= duration.size() + 2) continue;
    markup += fmt::format("<text class=on x={:.1f} y={}>{}</text>", axis.x_of(start) + 6, y + 14,
                          html(room > title.size() + 6 ? title : duration));
  }
  return markup;
}

}  // namespace

std::string heat_map_chart(const analysis::Layer& layer, const analysis::Latencies& latencies,
                           const analysis::Stalls& stalls) {
  constexpr std::size_t kMostMarks = 40;
  const auto ns_of = [&](std::uint64_t tsc) {
    const std::uint64_t within =
        std::clamp(tsc, latencies.first_tsc, std::max(latencies.first_tsc, latencies.last_tsc));
    return static_cast<double>(latencies.scale.offset_ns(within));
  };
  const double from = ns_of(latencies.first_tsc);
  const TimeAxis axis{from, from + static_cast<double>(layer.heat.column_ns()) *
                                       static_cast<double>(layer.heat.columns().size())};
  const HeatPlot plot(layer, axis);
  std::string content = plot.latency_labels() + axis.ticks(HeatPlot::kTop, HeatPlot::kBottom);
  for (std::size_t i = 0; i < std::min(latencies.losses.size(), kMostMarks); ++i) {
    const model::Loss& loss = latencies.losses[i].loss;
    if (loss.until <= latencies.first_tsc || loss.from >= latencies.last_tsc) continue;
    content += axis.bar("loss", ns_of(loss.from), ns_of(loss.until), HeatPlot::kTop,
                        HeatPlot::kHeight, label_of(latencies.losses[i].thread) + " lost events");
  }
  content += plot.cells();
  for (std::size_t i = 0; i < std::min(stalls.stalls.size(), kMostMarks); ++i) {
    const analysis::Stall& stall = stalls.stalls[i];
    content += axis.bar("longest", ns_of(stall.start_tsc), ns_of(stall.end_tsc), 2, 8,
                        fmt::format("{}: a {} of {}", label_of(stall.thread), name_of(stall.kind),
                                    format_duration(stall.duration_ns)));
  }
  return chart(HeatPlot::kBottom + 24, "Latency over time", content);
}

std::string waterfall_chart(const analysis::Timeline& timeline, const model::TimeScale& scale) {
  constexpr std::size_t kMostRows = 24;
  constexpr double kRowHeight = 24;
  const TimeAxis axis{0, static_cast<double>(timeline.latency_ns)};
  std::vector<std::string> ids;
  std::string content;
  double y = 2;
  for (const analysis::TimelineEvent& event : timeline.events) {
    if (std::ranges::count(ids, event.id) != 0) continue;
    if (ids.size() >= kMostRows && event.id != timeline.name.id) continue;
    ids.push_back(event.id);
    const std::string row = waterfall_row(timeline, event.id, scale, axis, y);
    if (row.empty()) continue;
    content += fmt::format("<text class=end x={} y={}>{}</text>{}", kPlotLeft - 6, y + 14,
                           html(event.id), row);
    y += kRowHeight;
  }
  return chart(y + 22, "Stages of each layer", axis.ticks(0, y) + content);
}

}  // namespace shmtrace::output
