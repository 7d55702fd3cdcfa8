#include "base/error.hpp"
#include "output/common/latency_words.hpp"
#include "output/common/sink.hpp"
#include "output/json/latency.hpp"
#include "output/text/latency.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

class Diff : public Command {
 public:
  void declare(Flags& flags) override {
    flags.positional("BEFORE", before_, "The trace to compare with").required();
    flags.positional("AFTER", after_, "The trace to judge").required();
    reading_.declare(flags);
    flags.toggle(
        "--fail-on-change", fails_on_change_,
        "Exit with status 1 if a stage or a whole layer changed, or nothing can be compared");
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    if (before_ == "-" && after_ == "-") {
      throw UsageError("only one of the two traces can come from standard input");
    }
    const analysis::Latencies before = measure(before_, problems);
    const analysis::Latencies after = measure(after_, problems);
    const analysis::Comparison comparison = analysis::compare(before, after);
    const bool has_passed =
        comparison.compared != 0 && comparison.changed.empty() && comparison.totals.empty();
    const int verdict = fails_on_change_ && !has_passed ? kFailure : kSuccess;
    try {
      output::print((is_json_ ? output::comparison_json : output::comparison_text)(comparison));
    } catch (const output::ClosedPipe&) {
      return verdict;  // `| head` must not turn a failed gate into a pass.
    }
    if (comparison.compared == 0) {
      say(comparison.too_rare != 0
              ? "no stage ran often enough in both traces to be judged; trace for longer"
              : "the traces have no stage in common; trace the same groups in both");
    }
    return verdict;
  }

 private:
  analysis::Latencies measure(const std::string& path, model::Problems& problems) const {
    const auto traces = reading_.open_set(std::vector{path}, problems);
    analysis::Latencies latencies = analysis::measure_latency(traces, reading_.query());
    const std::string& name = traces.first().info().path;
    for (const std::string& remark : output::latency_remarks(latencies, traces)) {
      say(remark.starts_with(name + " holds") ? remark : name + ": " + remark);
    }
    return latencies;
  }

  std::string before_;
  std::string after_;
  ReadingFlags reading_;
  bool fails_on_change_ = false;
  bool is_json_ = false;
};

const Registration kDiff({"diff", Section::analyse, "Show which stages changed between two traces",
                          "shmtrace diff before.trace after.trace --fail-on-change", make<Diff>});

}  // namespace
}  // namespace shmtrace::app
