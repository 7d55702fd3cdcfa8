#include "output/html/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "model/thread_label.hpp"
#include "output/common/buffer.hpp"
#include "output/common/latency_words.hpp"
#include "output/html/charts.hpp"
#include "output/html/findings.hpp"
#include "output/html/html.hpp"
#include "output/html/over_time.hpp"
#include "output/html/style.hpp"
#include "read/core/time_bound.hpp"

namespace shmtrace::output {
namespace {

constexpr std::size_t kMostTableRows = 40;
constexpr std::size_t kSentenceBytes = 600;
/// No further layer or object is drawn once those before it take this much.
constexpr std::size_t kSectionBytes = 1 << 20;

template <class T>
std::span<const T> first_rows(const std::vector<T>& all) {
  return {all.data(), std::min(all.size(), kMostTableRows)};
}

std::string left_out(std::size_t all, std::size_t shown, std::string_view command) {
  if (all <= shown) return "";
  return fmt::format("<p class=faint>{} more; <code>shmtrace {}</code> lists them.</p>",
                     all - shown, html(command));
}

std::string grouped(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string moment(const model::TimeScale& scale, std::uint64_t tsc) {
  return microseconds(scale.offset_ns(tsc)) + " us";
}

std::string page_title(const model::TraceInfo& info) {
  return html(info.process.name.empty() ? info.path.substr(info.path.rfind('/') + 1)
                                        : info.process.name);
}

std::string provenance(const Report& report) {
  const model::TraceInfo& info = report.traces.first().info();
  const analysis::Latencies& latencies = report.latencies;
  std::vector<std::string> facts = {html(info.path)};
  if (const std::size_t count = report.traces.sources().size(); count > 1)
    facts.push_back("the first of " + std::to_string(count) + " processes");
  if (!info.process.host.empty()) facts.push_back("on " + html(info.process.host));
  if (const auto wall_ns = info.wall_ns_of(latencies.scale.origin())) {
    facts.push_back("started " + core::format_wall_time(*wall_ns));
  }
  if (info.state != model::RunState::unknown) facts.emplace_back(name_of(info.state));
  facts.push_back(grouped(latencies.events) + " events");
  for (const std::string& words : report.selection)
    facts.push_back("<code>" + html(words) + "</code>");
  return "<p class=faint>" + join(facts, " &middot; ") + "</p>";
}

std::string key_figures(const Report& report) {
  std::string markup = "<div class=figures>";
  const auto add = [&](const std::string& value, const std::string& label, bool is_bad = false) {
    markup +=
        fmt::format("<div{}><b>{}</b>{}</div>", is_bad ? " class=bad" : "", value, html(label));
  };
  const std::vector<analysis::Layer>& layers = report.latencies.layers;
  // The outermost layer that took the most time is the one that users wait for.
  const auto main = std::ranges::max_element(layers, {}, [](const analysis::Layer& layer) {
    return std::tuple(layer.total.count() != 0, !layer.parent, layer.total.sum_ns());
  });
  if (main != layers.end() && main->total.count() != 0) {
    const model::Statistics all = main->total.statistics();
    add(grouped(all.count), layer_title(*main));
    add(format_duration(all.p50_ns), "median");
    add(format_duration(all.p99_ns), "p99");
    add(format_duration(all.max_ns), "slowest");
  }
  if (!report.stalls.stalls.empty()) {
    const analysis::Stall& longest = report.stalls.stalls.front();
    add(format_duration(longest.duration_ns), "longest " + std::string(name_of(longest.kind)));
  }
  const model::Account total = report.accounts.total();
  add(grouped(total.lost) + (total.has_uncounted_loss ? "+" : ""), "events lost",
      total.lost != 0 || total.has_uncounted_loss);
  return markup + "</div>";
}

std::string notes(const Report& report, const std::vector<std::string>& warnings) {
  std::string items;
  for (const std::vector<std::string>& list :
       {warnings, latency_remarks(report.latencies, report.traces)}) {
    for (const std::string& note : first_rows(list)) items += "<li>" + html(note, kSentenceBytes);
  }
  return items.empty()
             ? ""
             : "<section class=note><h3>Before you rely on it</h3><ul>" + items + "</ul></section>";
}

std::string stage_table(const analysis::Layer& layer) {
  HtmlTable table({"Stage", ">Count", ">p50", ">p90", ">p99", ">p99.9", ">Max", ">Share", ""});
  const auto row = [](std::string label, const model::Distribution& durations) {
    const model::Statistics all = durations.statistics();
    std::vector<std::string> cells = {std::move(label), grouped(all.count)};
    for (const std::uint64_t ns : {all.p50_ns, all.p90_ns, all.p99_ns, all.p999_ns, all.max_ns}) {
      cells.push_back(format_duration(ns));
    }
    cells.resize(cells.size() + 2);
    return cells;
  };
  table.add(row("<b>Begin to end</b>", layer.total));
  for (const analysis::Stage& stage : first_rows(layer.stages)) {
    auto cells = row(html(stage.from) + " &rarr; " + html(stage.to), stage.durations);
    cells[cells.size() - 2] = percent(layer.share_of(stage));
    cells.back() = fmt::format(R"(<span class=share style="width:{:.0f}px"></span>)",
                               110 * layer.share_of(stage));
    table.add(cells);
  }
  return table.markup() + left_out(layer.stages.size(), kMostTableRows, "latency");
}

std::string layers_section(const Report& report) {
  const analysis::Latencies& latencies = report.latencies;
  if (latencies.layers.empty()) return "<section>The trace holds no selected objects.</section>";
  std::string markup =
      "<p class=faint>Each cell counts the objects that ended then, after that long; a stronger "
      "shade is more. Red marks above are the longest stalls, and amber bands are losses.</p>";
  std::size_t shown = 0;
  for (; shown < latencies.layers.size() && markup.size() < kSectionBytes; ++shown) {
    const analysis::Layer& layer = latencies.layers[shown];
    markup += fmt::format("<section class=layer id=layer{}><h3>{} <span>{}</span></h3>", shown,
                          html(layer_title(layer)), outcomes_text(layer));
    if (layer.total.count() != 0) {
      markup += heat_map_chart(layer, latencies, report.stalls) + stage_table(layer);
    }
    markup += "</section>\n";
  }
  return markup + left_out(latencies.layers.size(), shown, "latency");
}

std::string timeline_card(const analysis::Timeline& timeline, const model::TimeScale& scale) {
  HtmlTable table({">Time (us)", ">Lcore", "Id", "Event", ""});
  for (const analysis::TimelineEvent& event : timeline.events) {
    table.add({microseconds(scale.ns_between(timeline.begin_tsc, event.tsc)),
               std::to_string(event.lcore), html(event.id), html(event.name),
               html(details_text(timeline, event))});
  }
  return fmt::format(
      "<section class=object><h3>{} took {} <span>from {}; <code>{} {}</code></span></h3>"
      "<p>{}</p>{}<details><summary>{}</summary>{}{}</details></section>\n",
      html(timeline.name.id), format_duration(timeline.latency_ns),
      moment(scale, timeline.begin_tsc), spelled(Setting::object), html(timeline.name.handle),
      html(join(findings(timeline, scale), " "), 2 * kSentenceBytes),
      waterfall_chart(timeline, scale), counted(timeline.events.size(), "event"), table.markup(),
      left_out(timeline.omitted_events, 0, spelled(Setting::object) + " " + timeline.name.handle));
}

std::string slowest_section(const analysis::Latencies& latencies) {
  if (latencies.slowest.empty()) return "<section>No object is complete.</section>";
  std::string markup;
  std::size_t shown = 0;
  for (; shown < latencies.slowest.size() && markup.size() < kSectionBytes; ++shown) {
    markup += timeline_card(latencies.slowest[shown], latencies.scale);
  }
  return markup +
         left_out(latencies.slowest.size(), shown, "latency " + spelled(Setting::slowest) + " N");
}

std::string stalls_section(const analysis::Stalls& stalls) {
  if (stalls.stalls.empty()) {
    return "<section>No stall from heartbeat(), and no pause that a complete object "
           "spans.</section>";
  }
  HtmlTable table({"Thread", "Kind", ">At", ">For", "After", ">Delayed", "Cause"});
  bool has_causes = false;
  for (const analysis::Stall& stall : first_rows(stalls.stalls)) {
    const std::string cause = describe(stall.explanation);
    has_causes = has_causes || !cause.empty();
    table.add({html(label_of(stall.thread)), std::string(name_of(stall.kind)),
               moment(stalls.scale, stall.start_tsc), format_duration(stall.duration_ns),
               html(stall.last_event + (stall.handling ? " of " + stall.handling->id : "")),
               counted(stall.delayed_count, "object"), html(cause, kSentenceBytes)});
  }
  std::string markup = table.markup() + left_out(stalls.stalls.size(), kMostTableRows, "stalls");
  if (std::ranges::count(stalls.stalls, analysis::StallKind::silence, &analysis::Stall::kind) !=
      0) {
    markup += "<p class=faint>A silent thread may have been waiting for a device.</p>";
  }
  if (!has_causes) {
    markup += "<p class=faint>For causes, record with <code>shmtrace_record " +
              spelled(Setting::kernel) + "</code>.</p>";
  }
  return "<section>" + markup + "</section>";
}

std::string losses_section(const Report& report) {
  std::vector<model::Account> accounts = report.accounts.sorted();
  std::erase_if(accounts, [](const model::Account& each) { return each.thread.is_log(); });
  std::ranges::stable_sort(accounts, std::greater(), &model::Account::lost);
  HtmlTable threads({"Thread", ">Written", ">Kept", ">Lost", ">Cleared"});
  for (const model::Account& each : first_rows(accounts)) {
    const std::string lost = grouped(each.lost) + (each.has_uncounted_loss ? "+" : "");
    threads.add({html(label_of(each.thread)), grouped(each.written()), grouped(each.kept),
                 lost != "0" ? "<b class=bad>" + lost + "</b>" : lost, grouped(each.cleared)});
  }
  std::string markup = "<section>" + threads.markup() +
                       left_out(accounts.size(), kMostTableRows, "info") + "</section>";
  const analysis::Latencies& latencies = report.latencies;
  if (latencies.losses.empty()) return markup;
  HtmlTable gaps({"Thread", ">From", ">Until", ">Events", ""});
  for (const analysis::LostStretch& each : first_rows(latencies.losses)) {
    const model::Loss& loss = each.loss;
    gaps.add({html(label_of(each.thread)),
              loss.from != 0 ? moment(latencies.scale, loss.from) : "the start",
              loss.until != UINT64_MAX ? moment(latencies.scale, loss.until) : "the end",
              loss.count != 0 ? grouped(loss.count) : "unknown",
              loss.kind == model::LossKind::inferred ? "place inferred" : ""});
  }
  return markup + "<section>" + gaps.markup() +
         left_out(latencies.loss_count, kMostTableRows, "dump") + "</section>";
}

}  // namespace

std::string report_html(const Report& report, const std::vector<std::string>& warnings) {
  return fmt::format(R"(<!doctype html>
<html lang=en><meta charset=utf-8><meta name=viewport content="width=device-width">
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}: shmtrace report</title><style>{1}</style>
<h1>{0}</h1>{2}
<nav><a href=#why>Findings</a><a href=#time>Over time</a><a href=#latency>Latency</a><a href=#slowest>Slowest objects</a><a href=#stalls>Stalls</a><a href=#losses>Losses</a></nav>
{3}
<h2 id=why>Why the tail is slow</h2>{9}{4}
<h2 id=time>Over time</h2>{10}{11}
<h2 id=latency>Latency by layer and stage</h2>{5}
<h2 id=slowest>The slowest objects</h2>{6}
<h2 id=stalls>The longest stalls</h2>{7}
<h2 id=losses>What was lost</h2>{8}
</html>
)",
                     page_title(report.traces.first().info()), kReportStyle, provenance(report),
                     key_figures(report), notes(report, warnings), layers_section(report),
                     slowest_section(report.latencies), stalls_section(report.stalls),
                     losses_section(report), findings_section(report), over_time_section(report),
                     evidence_section(report));
}

}  // namespace shmtrace::output
