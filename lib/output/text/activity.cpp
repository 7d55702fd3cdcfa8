#include "output/text/activity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.hpp"
#include "output/common/buffer.hpp"
#include "output/common/series.hpp"
#include "output/common/why_words.hpp"

namespace shmtrace::output {
namespace {

struct BarLine {
  std::string heading;  ///< Of a line that starts a group.
  std::string_view label;
  Series values;
  std::string (*format)(double);
  /// Bars stand on 0, unless some value is below it.
  std::pair<double, double> whole = range_of(values);
};

std::vector<BarLine> bar_lines(const analysis::Activity& activity) {
  std::vector<BarLine> lines;
  for (const analysis::Activity::OfLayer& layer : activity.layers) {
    const LayerLines of(activity, layer);
    lines.push_back({title_of(layer), "rate/s", of.rate, short_number});
    lines.push_back({"", "depth", of.depth_mean, short_number});
    lines.push_back({"", "p50", of.p50_ns, short_duration});
    lines.push_back({"", "p99", of.p99_ns, short_duration});
    lines.push_back({"", "max", of.max_ns, short_duration});
  }
  for (const analysis::Activity::Gauge& gauge : activity.gauges) {
    const GaugeLines of(gauge);
    lines.push_back({of.title, "mean", of.mean, short_number});
    lines.push_back({"", "max", of.max, short_number});
  }
  Series stalled;
  Series lost;
  for (const analysis::ThreadsInterval& each : activity.threads) {
    stalled.emplace_back();
    lost.emplace_back();
    if (each.stalled_ns != 0) stalled.back() = static_cast<double>(each.stalled_ns);
    if (each.has_gap) lost.back() = static_cast<double>(each.lost);
  }
  std::string heading = "all threads";
  for (BarLine line :
       {BarLine{"", "stalled", stalled, short_duration}, {"", "lost", lost, short_number}}) {
    if (std::ranges::none_of(line.values, &std::optional<double>::has_value)) continue;
    line.heading = std::exchange(heading, "");
    lines.push_back(std::move(line));
  }
  return lines;
}

std::string draw_bars(const BarLine& line, std::size_t first, std::size_t last) {
  constexpr std::array<std::string_view, 9> kBars = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const Series values(line.values.begin() + static_cast<std::ptrdiff_t>(first),
                      line.values.begin() + static_cast<std::ptrdiff_t>(last));
  const double floor = std::min(line.whole.first, 0.0) / 2;
  const double height = line.whole.second / 2 - floor;
  std::string bars;
  for (const std::optional<double>& value : values) {
    const double part = value && height > 0 ? (*value / 2 - floor) / height : 0;
    const auto bar = static_cast<std::size_t>(part > 0 ? std::max(std::lround(8 * part), 1L) : 0);
    bars += value ? kBars[bar] : " ";
  }
  const auto [least, most] = range_of(values);
  std::string range = line.format(least);
  if (line.format(most) != range) range += " to " + line.format(most);
  if (std::ranges::none_of(values, &std::optional<double>::has_value)) range = "-";
  return fmt::format("{}  {:<8}{}  {}\n", line.heading.empty() ? "" : escaped(line.heading) + "\n",
                     line.label, bars, range);
}

/// A label at each tenth interval that has room for one.
std::string draw_axis(const analysis::Activity& activity, std::size_t first, std::size_t last) {
  constexpr std::size_t kIndent = 10;
  const auto interval = static_cast<std::int64_t>(activity.interval_ns);
  std::string axis;
  for (std::size_t index = first; index < last; ++index) {
    const std::int64_t start = activity.start_ns(index);
    const bool is_round = start / interval % 10 == 0 || (index == first && last - first < 10);
    if (!is_round || axis.size() >= kIndent + index - first) continue;
    axis.resize(kIndent + index - first, ' ');
    axis += "|" + round_time(static_cast<double>(start));
  }
  return axis + "\n";
}

}  // namespace

void write_activity_text(const analysis::Activity& activity, const Sink& sink) {
  if (activity.size() == 0) return;
  sink("Each bar is " + format_duration(activity.interval_ns) + ".\n");
  const std::vector<BarLine> lines = bar_lines(activity);
  for (std::size_t first = 0; first < activity.size(); first += kMostBars) {
    const std::size_t last = std::min(first + kMostBars, activity.size());
    std::string block = "\n" + draw_axis(activity, first, last);
    for (const BarLine& line : lines) block += draw_bars(line, first, last);
    sink(block);
  }
}

}  // namespace shmtrace::output
