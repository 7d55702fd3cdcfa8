#include "output/html/over_time.hpp"

#include <numeric>

#include "output/common/series.hpp"
#include "output/common/why_words.hpp"
#include "output/html/plot.hpp"

namespace shmtrace::output {
namespace {

/// Panels on one time axis, from the top down.
class Panels {
 public:
  struct Line {
    const Series& values;
    std::string_view style;
    std::string_view name;
  };

  explicit Panels(const Report& report)
      : report_(report), activity_(report.activity), axis_(axis_of(report.latencies)) {
    if (axis_.until > axis_.from) return;
    axis_ = {static_cast<double>(activity_.first_event_ns),
             static_cast<double>(activity_.last_event_ns)};
  }

  /// Before any panel.
  void add_episodes(std::size_t number, const analysis::Finding& finding) {
    const model::TimeScale& scale = report_.diagnosis.scale;
    std::string bars;
    for (const analysis::Episodes::Span& span : finding.episodes.longest) {
      const auto& [start, end] =
          episodes_.emplace_back(scale.offset_ns(span.start_tsc), scale.offset_ns(span.end_tsc));
      bars += axis_.bar("longest", start, end, y_, 10, short_duration(end - start));
    }
    content_ +=
        fmt::format("<a href=#finding{0}><text class=end x={1} y={2}>Finding {0}</text>{3}</a>",
                    number, kPlotLeft - 6, y_ + 9, bars);
    y_ += 16;
  }

  void add_linear(const std::string& title, std::initializer_list<Line> lines) {
    const auto [least, most] = range_of_all(lines);
    const double step =
        round_step(std::max(std::max(most, 0.0) / 3 - std::min(least, 0.0) / 3, 1e-9));
    const double first = std::floor(std::min(least, 0.0) / step);
    const double steps = std::max(std::ceil(std::max(most, 0.0) / step) - first, 1.0);
    const auto part_of = [&](double value) { return (value / step - first) / steps; };
    start_panel(title, lines, 64);
    for (int tick = 0; tick <= std::min(steps, 8.0); ++tick) {
      const double value = (first + tick) * step + 0.0;
      content_ += level_line(y_ - height_ * part_of(value), short_number(value));
    }
    draw(lines, part_of);
  }

  void add_times(const std::string& title, std::initializer_list<Line> lines) {
    const auto [fastest, slowest] = range_of_all(lines);
    const double least = round_step(std::max(fastest, 3.0) / 2.5);
    const double most = round_step(std::max(slowest, 2 * least));
    const auto part_of = [&](double ns) {
      return std::log(std::max(ns / least, 1.0)) / std::log(most / least);
    };
    start_panel(title, lines, 130);
    for (const double ns : logarithmic_ticks(least, most)) {
      content_ += level_line(y_ - height_ * part_of(ns), round_time(ns));
    }
    draw(lines, part_of);
  }

  [[nodiscard]] std::string markup() const {
    return chart(y_ + 24, "Rate, depth and percentiles over time",
                 background_ + axis_.ticks(y_, y_) + content_);
  }

 private:
  static std::pair<double, double> range_of_all(std::initializer_list<Line> lines) {
    Series all;
    for (const Line& line : lines) all.insert(all.end(), line.values.begin(), line.values.end());
    return range_of(all);
  }

  void start_panel(const std::string& title, std::initializer_list<Line> lines, double height) {
    std::string legend;
    for (const Line& line : lines) {
      if (line.name.empty()) continue;
      legend += fmt::format("<tspan class={} dx=14>&#9473; {}</tspan>", line.style, line.name);
    }
    content_ += fmt::format("<text x={} y={}><tspan class=name>{}</tspan>{}</text>", kPlotLeft,
                            y_ + (height_ == 0 ? 14 : 26), html(title), legend);
    const double top = y_ + (height_ == 0 ? 24 : 36);
    y_ = top + (height_ = height);
    background_ += axis_.grid(top, y_);
    for (const auto& [start, end] : episodes_)
      background_ += axis_.bar("episode", start, end, top, height, "");
    for (std::size_t first = 0; first < activity_.size(); ++first) {
      if (!activity_.threads[first].has_gap) continue;
      const auto start = static_cast<double>(activity_.start_ns(first));
      while (first < activity_.size() && activity_.threads[first].has_gap) ++first;
      background_ += axis_.bar("loss", start, static_cast<double>(activity_.start_ns(first)), top,
                               height, "Events were lost");
    }
  }

  /// The first line lies on top.
  template <class PartOf>
  void draw(std::initializer_list<Line> lines, PartOf part_of) {
    for (auto line = std::rbegin(lines); line != std::rend(lines); ++line) {
      std::string path;
      for (std::size_t index = 0; index < line->values.size(); ++index) {
        const auto start = static_cast<double>(activity_.start_ns(index));
        const auto end = static_cast<double>(activity_.start_ns(index + 1));
        if (!line->values[index] || end <= axis_.from || start > axis_.until) continue;
        const bool goes_on = !path.empty() && line->values[index - 1];
        path += fmt::format("{}{:.1f} {:.1f}{}", goes_on ? 'L' : 'M',
                            std::midpoint(axis_.x_of(start), axis_.x_of(end)),
                            y_ - height_ * part_of(line->values[index].value_or(0)),
                            goes_on ? "" : "h.1");
      }
      content_ += fmt::format(R"(<path class="line {}" d="{}"/>)", line->style, path);
    }
  }

  const Report& report_;
  const analysis::Activity& activity_;
  TimeAxis axis_;
  std::vector<std::pair<double, double>> episodes_;
  std::string background_;
  std::string content_;
  double y_ = 2;  ///< The bottom of what is drawn so far.
  double height_ = 0;
};

std::string layer_plots(const Report& report, const analysis::Activity::OfLayer& layer) {
  Panels panels(report);
  const std::vector<analysis::Finding>& findings = report.diagnosis.findings;
  for (std::size_t index = 0; index < std::min(findings.size(), kMostReportedFindings); ++index) {
    if (findings[index].root == layer.type && findings[index].episodes.count != 0) {
      panels.add_episodes(index + 1, findings[index]);
    }
  }
  const LayerLines of(report.activity, layer);
  panels.add_linear("Completed per second", {{of.rate, "main", ""}});
  panels.add_linear("In flight", {{of.depth_mean, "main", "mean"}, {of.depth_max, "peak", "most"}});
  panels.add_times(
      "Latency",
      {{of.p50_ns, "main", "median"}, {of.p99_ns, "tail", "p99"}, {of.max_ns, "peak", "slowest"}});
  return fmt::format("<section><h3>{} <span>in intervals of {}</span></h3>{}</section>\n",
                     html(title_of(layer)),
                     round_time(static_cast<double>(report.activity.interval_ns)), panels.markup());
}

}  // namespace

std::string over_time_section(const Report& report) {
  constexpr std::size_t kMostLayers = 3;
  constexpr std::size_t kMostGauges = 8;
  const analysis::Activity& activity = report.activity;
  std::string markup;
  std::size_t layers = 0;
  for (const analysis::Activity::OfLayer& layer : activity.layers) {
    const auto busy = std::ranges::count_if(
        layer.intervals, [](const analysis::LayerInterval& each) { return each.completed != 0; });
    // Inner layers mostly repeat the outer ones' lines, and have their heat maps below.
    if (busy == 0 || (layers != 0 && (layer.parent || busy < 3)) || layers == kMostLayers) continue;
    ++layers;
    markup += layer_plots(report, layer);
  }
  if (!activity.gauges.empty()) {
    Panels panels(report);
    for (std::size_t index = 0; index < std::min(activity.gauges.size(), kMostGauges); ++index) {
      const GaugeLines of(activity.gauges[index]);
      panels.add_linear(of.title, {{of.mean, "main", "mean"}, {of.max, "peak", "most"}});
    }
    markup += "<section><h3>Gauges</h3>" + panels.markup() + "</section>\n";
  }
  if (markup.empty()) return "<section>No object is complete.</section>";
  const auto has = [&](const char* style) {
    return markup.find(fmt::format("class=\"{}\"", style)) != std::string::npos;
  };
  return fmt::format(
      "<p class=faint>{}{}<code>shmtrace timeline</code> has every layer and gauge.</p>{}",
      has("episode") ? "Red bands are when a finding struck. " : "",
      has("loss") ? "Amber bands are losses. " : "", markup);
}

}  // namespace shmtrace::output
