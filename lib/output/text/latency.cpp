#include <fmt/format.h>

#include <algorithm>

#include "base/setting.hpp"
#include "base/units.hpp"
#include "output/common/buffer.hpp"
#include "output/common/latency_words.hpp"
#include "output/text/latency.hpp"
#include "output/text/remote_calls.hpp"
#include "output/text/table.hpp"

namespace shmtrace::output {
namespace {

std::string stages_table(const analysis::Layer& layer) {
  Table table({"stage (us)", ">count", ">p50", ">p90", ">p99", ">p99.9", ">max", ">share"});
  table.add(statistics_row("total", layer.total, ""));
  for (const analysis::Stage& stage : layer.stages) {
    table.add(statistics_row(stage_title(stage), stage.durations, percent(layer.share_of(stage))));
  }
  return table.text("  ");
}

std::string label_of(const analysis::ValueGroup& group) {
  return group.is_other ? "(other)" : analysis::text_of(group.value);
}

std::string groups_table(const analysis::Layer& layer, const std::string& field) {
  const std::string heading = escaped("by " + field + " (us)");
  Table table({heading, ">count", ">p50", ">p90", ">p99", ">p99.9", ">max", ">incomplete",
               "largest stage"});
  for (const analysis::ValueGroup& group : layer.groups) {
    std::uint64_t incomplete = 0;
    for (std::size_t i = 1; i < group.outcomes.size(); ++i) incomplete += group.outcomes[i];
    auto row = statistics_row(label_of(group), group.total, std::to_string(incomplete));
    if (!group.stages.empty()) {
      const analysis::Stage& stage = group.stages[0];
      row.push_back(fmt::format("{} ({})", stage_title(stage), percent(group.share_of(stage))));
    }
    table.add(std::move(row));
  }
  return table.text("  ");
}

/// The finest bins that fit on a screen, with each run of empty ones as one.
std::vector<model::Distribution::Bin> screen_bins(const model::Distribution& durations) {
  constexpr std::size_t kMostRows = 30;
  for (unsigned bits = 4;; --bits) {
    std::vector<model::Distribution::Bin> bins;
    for (const model::Distribution::Bin& bin : durations.histogram(bits)) {
      if (bin.count != 0 || bins.back().count != 0) bins.push_back(bin);
      bins.back().to_ns = bin.to_ns;
    }
    if (bins.size() <= kMostRows || bits == 0) return bins;
  }
}

std::string histogram_table(const model::Distribution& durations) {
  constexpr double kWidth = 50;
  const auto bins = screen_bins(durations);
  const auto fullest = std::ranges::max(bins, {}, &model::Distribution::Bin::count).count;
  Table table({">from (us)", ">to (us)", ">count", ">so far", ""});
  std::uint64_t so_far = 0;
  for (const model::Distribution::Bin& bin : bins) {
    so_far += bin.count;
    std::string bar(static_cast<std::size_t>(kWidth * static_cast<double>(bin.count) /
                                             static_cast<double>(fullest)),
                    '#');
    if (bar.empty() && bin.count != 0) bar = ".";  // The tail is what people look for.
    // Rounded down, so that 100% means all.
    const auto part = static_cast<unsigned>(__uint128_t{so_far} * 100'000 / durations.count());
    table.add({in_us(bin.from_ns), in_us(bin.to_ns), std::to_string(bin.count),
               fmt::format("{}.{:03}%", part / 1000, part % 1000), bar});
  }
  return table.text("  ");
}

std::string layer_text(const analysis::Layer& layer, const analysis::Latencies& latencies,
                       const LatencyView& view) {
  std::string text = escaped(layer_title(layer)) + ": " + outcomes_text(layer) + "\n";
  if (layer.total.count() == 0) return text;
  text += stages_table(layer);
  if (!layer.groups.empty()) text += "\n" + groups_table(layer, latencies.by);
  if (!view.shows_histogram) return text;
  if (layer.groups.empty()) return text + "\n" + histogram_table(layer.total);
  for (const analysis::ValueGroup& group : layer.groups) {
    if (group.total.count() == 0) continue;
    text += "\n  " + escaped(latencies.by + " " + label_of(group)) + ":\n" +
            histogram_table(group.total);
  }
  return text;
}

std::string timeline_text(const analysis::Timeline& timeline,
                          const analysis::Latencies& latencies) {
  constexpr std::uint32_t kDeepestIndent = 12;
  const model::TimeScale& scale = latencies.scale;
  std::string text = fmt::format("{} took {}, from {} us; {} {} selects it\n", timeline.name.id,
                                 format_duration(timeline.latency_ns),
                                 microseconds(scale.offset_ns(timeline.begin_tsc)),
                                 spelled(Setting::object), timeline.name.handle);
  Table table({">time (us)", ">step (us)", ">lcore", "id", "event", ""});
  std::optional<std::int64_t> previous_ns;
  for (const analysis::TimelineEvent& event : timeline.events) {
    const std::int64_t ns = scale.ns_between(timeline.begin_tsc, event.tsc);
    table.add(
        {microseconds(ns), previous_ns ? microseconds(ns - *previous_ns) : "",
         std::to_string(event.lcore), event.id,
         std::string(std::size_t{2} * std::min(event.depth, kDeepestIndent), ' ') + event.name,
         details_text(timeline, event)});
    previous_ns = ns;
  }
  text += table.text("  ");
  if (timeline.omitted_events != 0) {
    text += fmt::format("  Not shown: {}; `shmtrace {} {}` prints all.\n",
                        counted(timeline.omitted_events, "event"), spelled(Setting::object),
                        timeline.name.handle);
  }
  for (const std::string& sentence : findings(timeline, scale)) {
    text += "  " + escaped(sentence) + "\n";
  }
  return text;
}

std::string open_text(const analysis::Latencies& latencies) {
  std::string text =
      fmt::format("Open at the trace's last event: {}",
                  latencies.open_count != 0 ? std::to_string(latencies.open_count) : "none");
  if (latencies.open.size() < latencies.open_count) {
    text += fmt::format(", of which these are the oldest {}", latencies.open.size());
  }
  if (const std::uint64_t cut = latencies.count(model::Outcome::cut)) {
    text += fmt::format(" (a gap hides the fate of {})", counted(cut, "object"));
  }
  text += "\n";
  if (latencies.open.empty()) return text;
  Table table(
      {"id", "handle", "parent", ">age (us)", "last event", ">since (us)", ">lcore", "owner"});
  for (const analysis::OpenObject& object : latencies.open) {
    table.add({object.name.id, object.name.handle, object.parent.empty() ? "-" : object.parent,
               in_us(object.age_ns), object.last_event, in_us(object.idle_ns),
               std::to_string(object.lcore), object.owner});
  }
  return text + table.text("  ");
}

}  // namespace

std::vector<std::string> statistics_row(std::string label, const model::Distribution& durations,
                                        std::string last) {
  const model::Statistics all = durations.statistics();
  std::vector<std::string> row = {std::move(label), std::to_string(all.count)};
  for (const std::uint64_t ns : {all.p50_ns, all.p90_ns, all.p99_ns, all.p999_ns, all.max_ns}) {
    row.push_back(all.count != 0 ? in_us(ns) : "-");
  }
  row.push_back(std::move(last));
  return row;
}

std::string latency_text(const analysis::Latencies& latencies, const LatencyView& view) {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : "\n") + part; };
  for (const analysis::Layer& layer : latencies.layers) add(layer_text(layer, latencies, view));
  if (!latencies.remote.matchings.empty()) add(remote_calls_text(latencies.remote));
  for (const analysis::Timeline& timeline : latencies.slowest) {
    add(timeline_text(timeline, latencies));
  }
  if (view.shows_open && !latencies.layers.empty()) add(open_text(latencies));
  return text;
}

}  // namespace shmtrace::output
