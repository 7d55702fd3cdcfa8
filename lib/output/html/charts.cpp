#include "output/html/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "model/thread_label.hpp"
#include "output/common/series.hpp"
#include "output/html/plot.hpp"

namespace shmtrace::output {
namespace {

using analysis::HeatMap;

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
    const auto floor_of = [&](std::size_t row) {
      return static_cast<double>(
          model::Distribution::floor_of(first_row_ + row, HeatMap::kRowBits));
    };
    std::vector<double> ticks = logarithmic_ticks(floor_of(0), floor_of(rows_) - 1);
    if (ticks.empty()) ticks.push_back(floor_of(0));
    for (const double ns : ticks) {
      const std::size_t row =
          model::Distribution::bucket_of(static_cast<std::uint64_t>(ns), HeatMap::kRowBits) -
          first_row_;
      const double within = (ns - floor_of(row)) / (floor_of(row + 1) - floor_of(row));
      markup += level_line(std::lerp(y_of(row), y_of(row + 1), within), round_time(ns));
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
    const bool is_longest =
        id == wait.to_id && from->tsc <= wait.start_tsc && event.tsc == wait.end_tsc;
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
  const TimeAxis axis = axis_of(latencies);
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
