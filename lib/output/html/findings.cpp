#include "output/html/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "output/common/why_words.hpp"
#include "output/html/charts.hpp"
#include "output/html/html.hpp"

namespace shmtrace::output {
namespace {

using analysis::Finding;

constexpr std::size_t kMostListedRemarks = 10;

std::string sentence_html(const std::string& text) {
  constexpr std::size_t kMostBytes = 900;
  constexpr std::string_view kArrow = " -&#62; ";
  std::string markup = html(text, kMostBytes);
  for (std::size_t at = 0; (at = markup.find(kArrow, at)) != std::string::npos;) {
    markup.replace(at, kArrow.size(), " &rarr; ");
  }
  return markup;
}

std::string layer_link(const analysis::Latencies& latencies, const analysis::Place& place) {
  const auto layer = std::ranges::find_if(latencies.layers, [&](const analysis::Layer& each) {
    return each.type == place.type && each.parent == place.parent;
  });
  if (layer == latencies.layers.end()) return "";
  return fmt::format("<a href=#layer{}>Stages of {}</a>", layer - latencies.layers.begin(),
                     html(place.type.title));
}

std::string finding_item(const Report& report, std::size_t index) {
  const Finding& finding = report.diagnosis.findings[index];
  std::string details = html(comparison_sentence(finding)) + " ";
  for (const std::string& line : finding_details(finding, report.diagnosis.scale)) {
    details += sentence_html(line) + " ";
  }
  return fmt::format(
      "<div class=finding><b>{0}<small>of the tail's excess</small></b><div><h3>{1}. "
      "{2}</h3><p>{3}</p>"
      "<p><a href=#finding{1}>Evidence and an example</a>{4}{5}</p></div></div>",
      rough_percent(finding.share), index + 1,
      sentence_html(finding_sentence(finding, report.diagnosis.scale)), details,
      finding.episodes.count != 0 ? "<a href=#time>When</a>" : "",
      layer_link(report.latencies, finding.place.value()));
}

std::string remark_item(const Report& report, const analysis::Remark& remark) {
  const std::string text = sentence_html(remark_sentence(remark));
  if (!remark.place) return "<p class=faint>" + text + "</p>";
  return fmt::format(R"(<div class="finding remark"><b>Remark</b><p>{} {}</p></div>)", text,
                     layer_link(report.latencies, *remark.place));
}

std::string comparison_rows(const Finding& finding) {
  const auto row = [](const std::string& label, const std::string& value, double part,
                      bool is_hot) {
    return fmt::format(
        R"(<tr><td>{}<td class=n>{}<td><span class="share{}" style="width:{:.1f}%"></span>)", label,
        value, is_hot ? " hot" : "", 100 * part);
  };
  const std::string verb = finding.kind <= Finding::Kind::burst ? "waited then" : "have this";
  const std::string place = html(finding.place->from) + " &rarr; " + html(finding.place->to);
  const auto marked = static_cast<double>(finding.marked_ns);
  const auto unmarked = static_cast<double>(finding.unmarked_ns);
  const double longest = std::max({marked, unmarked, 1.0});
  const analysis::Prevalence& parts = finding.prevalence;
  return row("Requests in the tail that " + verb, rough_percent(parts.tail), parts.tail, true) +
         row("Other requests that " + verb, rough_percent(parts.rest), parts.rest, false) +
         row("Mean time in " + place + " if so", format_duration(finding.marked_ns),
             marked / longest, true) +
         row("Mean time there if not", format_duration(finding.unmarked_ns), unmarked / longest,
             false);
}

}  // namespace

std::string findings_section(const Report& report) {
  const analysis::Diagnosis& diagnosis = report.diagnosis;
  const std::size_t listed = std::min(diagnosis.findings.size(), kMostReportedFindings);
  std::string markup;
  for (std::size_t index = 0; index < std::min(diagnosis.tails.size(), kMostListedRemarks);
       ++index) {
    const analysis::Tail& tail = diagnosis.tails[index];
    markup += "<section><p>" + sentence_html(tail_sentence(tail)) + "</p>";
    if (std::ranges::count(diagnosis.findings, tail.type, &Finding::root) == 0) {
      markup += "<h3>" + verdict_sentence(diagnosis, tail) + "</h3>";
    }
    for (std::size_t finding = 0; finding < listed; ++finding) {
      if (diagnosis.findings[finding].root == tail.type) markup += finding_item(report, finding);
    }
    for (const analysis::Remark& remark : diagnosis.remarks) {
      if (remark.place && remark.root == tail.type) markup += remark_item(report, remark);
    }
    markup += "</section>\n";
  }
  std::size_t others = 0;
  for (const analysis::Remark& remark : diagnosis.remarks) {
    if (!remark.place && ++others <= kMostListedRemarks) markup += remark_item(report, remark);
  }
  if (listed < diagnosis.findings.size() ||
      std::max(diagnosis.tails.size(), others) > kMostListedRemarks) {
    markup += "<p class=faint>There is more; <code>shmtrace why</code> lists it.</p>";
  }
  return markup;
}

std::string evidence_section(const Report& report) {
  const analysis::Diagnosis& diagnosis = report.diagnosis;
  std::string markup;
  for (std::size_t index = 0; index < std::min(diagnosis.findings.size(), kMostReportedFindings);
       ++index) {
    const Finding& finding = diagnosis.findings[index];
    markup += fmt::format(
        "<section id=finding{0}><h3>{0}. {1}</h3><table class=compared>{2}</table>", index + 1,
        sentence_html(finding_sentence(finding, diagnosis.scale)), comparison_rows(finding));
    if (index < report.examples.size() && finding.example) {
      markup += fmt::format("<p>A typical one, {}, took {}: <code>{}</code></p>{}",
                            html(finding.example->id), format_duration(finding.example->latency_ns),
                            sentence_html(example_command(report.dump_command, *finding.example)),
                            waterfall_chart(report.examples[index], diagnosis.scale));
    }
    markup += "</section>\n";
  }
  return markup.empty() ? "" : "<h2 id=evidence>Evidence</h2>" + markup;
}

}  // namespace shmtrace::output
