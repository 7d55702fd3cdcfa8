#include <algorithm>

#include "base/error.hpp"
#include "output/common/latency_words.hpp"
#include "output/common/sink.hpp"
#include "output/json/checks.hpp"
#include "output/text/checks.hpp"
#include "read/core/reader.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

class Check : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.add(
        {Flag::Kind::repeated, "--limit", "LIMIT",
         "TYPE:p99=2ms, or TYPE:FROM->TO:p50=80us; also p90, p99.9, mean and max",
         [this](const std::string& text) { limits_.push_back(analysis::Limit::parse(text)); }});
    flags.add({Flag::Kind::repeated, "--baseline", "FILE",
               "A good run to compare with; give three or more, to allow for their spread",
               [this](const std::string& path) {
                 if (path.empty() || path == "-")
                   throw UsageError("--baseline needs a file's name");
                 baselines_.push_back(path);
               }});
    flags.checked_text(
        "--tolerance", "PERCENT", "How much slower than the baselines a median may be (20%)",
        [this](const std::string& text) { tolerance_ = analysis::parse_tolerance(text); });
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    if (limits_.empty() && baselines_.empty()) {
      throw UsageError("nothing to check; give --limit 'TYPE:p99=2ms' or --baseline FILE");
    }
    if (tolerance_ && baselines_.empty()) {
      throw UsageError("--tolerance widens the limits that --baseline sets; --limit is exact");
    }
    const std::vector<analysis::Check> checks = run_checks(problems);
    const int verdict = passes(checks) ? kSuccess : kFailure;
    try {
      output::print((is_json_ ? output::checks_json : output::checks_text)(checks));
    } catch (const output::ClosedPipe&) {
      return verdict;  // `| head` must not turn a failed gate into a pass.
    }
    if (baselines_.size() == 1) say("one baseline does not show how much runs differ; give three");
    return verdict;
  }

 private:
  std::vector<analysis::Check> run_checks(model::Problems& problems) const {
    const auto traces = trace_.open(problems);
    std::vector<analysis::BoundLimit> limits;
    const core::Reader reader(traces, trace_.query());
    for (const analysis::Limit& limit : limits_) limits.emplace_back(limit, reader.schema());
    const analysis::MeasuredRun measured = measure(traces);
    std::vector<analysis::Check> checks;
    for (const analysis::BoundLimit& limit : limits) checks.push_back(limit.check(measured));
    if (baselines_.empty()) return checks;
    std::vector<analysis::MeasuredRun> baselines;
    for (const std::string& path : baselines_) {
      baselines.push_back(measure(trace_.reading.open_set(std::vector{path}, problems)));
    }
    std::ranges::move(
        check_against(baselines, measured, tolerance_.value_or(analysis::kDefaultTolerance)),
        std::back_inserter(checks));
    return checks;
  }

  analysis::MeasuredRun measure(const core::TraceSet& traces) const {
    analysis::MeasuredRun measured{traces.first().info().path,
                                   analysis::measure_latency(traces, trace_.query())};
    for (const std::string& remark : output::latency_remarks(measured.latencies, traces)) {
      say(remark.starts_with(measured.name + " holds") ? remark : measured.name + ": " + remark);
    }
    return measured;
  }

  TraceFlags trace_;
  std::vector<analysis::Limit> limits_;
  std::vector<std::string> baselines_;
  std::optional<double> tolerance_;
  bool is_json_ = false;
};

const Registration kCheck({"check", Section::analyse,
                           "Fail if a run breaks a limit, or is slower than its baselines",
                           "shmtrace check -f run.trace --limit 'bdev_io:p99=2ms'\n"
                           "shmtrace check -f run.trace --baseline a.trace --baseline b.trace "
                           "--baseline c.trace",
                           make<Check>});

}  // namespace
}  // namespace shmtrace::app
