#include "output/html/report.hpp"

#include <future>

#include "analysis/latency/analysis.hpp"
#include "analysis/stalls/pauses.hpp"
#include "base/error.hpp"
#include "common/saving.hpp"
#include "output/common/latency_words.hpp"
#include "trace/command.hpp"
#include "trace/dump_command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

/// It takes two passes of its own, so it starts at once where another thread can make them.
std::future<analysis::Diagnosis> start_diagnosis(const core::Reader& reader) {
  core::Query query = reader.query();
  query.effort.is_second_look = true;
  const bool is_beside = query.effort.threads > 1 && reader.can_seek() &&
                         reader.source().is_shareable() && !query.object;
  return std::async(
      is_beside ? std::launch::async : std::launch::deferred,
      [traces = reader.traces(), query] { return analysis::diagnose(traces, query); });
}

void add_activity(output::Report& report, const core::Reader& reader) {
  const analysis::Latencies& latencies = report.latencies;
  // An interval needs some objects to have percentiles.
  const std::size_t intervals = std::clamp<std::uint64_t>(
      latencies.count(model::Outcome::complete) / 20, 20, output::kPlottedIntervals);
  // Where the objects fill nearly all of the trace, no pass is needed to find their span.
  const model::Account all = report.accounts.total();
  const std::uint64_t whole = later_by(all.last_tsc - all.first_tsc, latencies.longest_stall_ticks);
  const bool fills_trace =
      !latencies.layers.empty() && latencies.last_tsc - latencies.first_tsc >= whole - whole / 16;
  const std::uint64_t span_ns =
      fills_trace ? reader.scale().ns(std::min(whole, reader.scale().ticks(UINT64_MAX / 16)))
                  : analysis::selected_span_ns(reader.traces(), reader.query());
  report.activity = analysis::measure_activity(reader.traces(), reader.query(),
                                               analysis::round_interval(span_ns, intervals));
}

void add_examples(output::Report& report, const core::Reader& reader) {
  std::vector<analysis::SlowObject> examples;
  for (const analysis::Finding& finding : report.diagnosis.findings) {
    if (examples.size() == output::kMostReportedFindings || !finding.example) break;
    const analysis::Excess::Example& example = *finding.example;
    examples.push_back({example.object, example.begin_tsc, example.ticks, example.begin_tsc, {}});
  }
  report.examples = timelines_of(examples, reader, report.latencies.longest_stall_ticks);
}

class Report : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.text("-o,--output", "FILE", output_, "The page to write; an old one is kept as FILE.old")
        .required();
    flags.number("--slowest", "N", slowest_, "How many objects to draw (5)", 1);
    flags.number("--top", "N", top_, "How many stalls to list for each thread (10)", 1);
  }

  int run(model::Problems& problems) override {
    if (slowest_ > output::kMostReportedObjects) {
      throw UsageError("a report draws at most " + std::to_string(output::kMostReportedObjects) +
                       " objects; `shmtrace latency --slowest N` lists more");
    }
    const std::vector<std::string> paths = trace_.choice.paths(problems);
    const auto traces = trace_.reading.open_set(paths, problems);
    check_output(output_);
    const analysis::LatencyRequest request{.slowest = slowest_, .wants_heat_map = true};
    core::Reader reader(traces, trace_.query(), analysis::LatencyAnalysis::parts_for(request));
    analysis::LatencyAnalysis latency(reader, request);
    analysis::PauseAnalysis pauses(top_);
    std::future<analysis::Diagnosis> diagnosis = start_diagnosis(reader);
    run_pass(reader, {&latency, &pauses});
    output::Report report{
        traces, trace_.reading.selection_words(), latency.with_slowest(reader),
        explain_shortlist(pauses.snapshot(), reader),
        model::count_events(traces.sources(), problems.is_damaged() ? nullptr : reader.outline())};
    add_activity(report, reader);
    report.diagnosis = diagnosis.get();
    add_examples(report, reader);
    report.dump_command = dump_command(paths, trace_.reading);
    const std::string page =
        report_html(report, {problems.messages().begin(), problems.messages().end()});
    save_as(output_, [&](const File& file) { file.write(page); });
    for (const std::string& remark : output::latency_remarks(report.latencies, traces)) {
      say(remark);
    }
    return kSuccess;
  }

 private:
  TraceFlags trace_;
  std::string output_;
  std::size_t slowest_ = 5;
  std::size_t top_ = analysis::kDefaultTopStalls;
};

const Registration kReport({"report", Section::analyse,
                            "Write the findings, plots, latency and stalls as one web page",
                            "shmtrace report -f run.trace -o run.html", make<Report>});

}  // namespace
}  // namespace shmtrace::app
