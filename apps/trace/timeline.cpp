#include "base/error.hpp"
#include "base/units.hpp"
#include "output/common/latency_words.hpp"
#include "output/csv/activity.hpp"
#include "output/json/activity.hpp"
#include "output/text/activity.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"
#include "trace/type_flag.hpp"

namespace shmtrace::app {
namespace {

class Timeline : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.checked_text("--interval", "TIME", "The length of each (a round one that fills a line)",
                       [this](const std::string& text) {
                         interval_ns_ = require_duration("--interval", text, kNsPerSecond);
                         if (interval_ns_ == 0)
                           throw UsageError("--interval must be longer than 0");
                       });
    declare_types(flags, types_, "Only objects of these types, by name or letter");
    flags.toggle("--csv", is_csv_, "Print CSV");
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    if (is_csv_ && is_json_) throw UsageError("--csv and -j are two forms of output; choose one");
    const auto traces = trace_.open(problems);
    if (interval_ns_ == 0) {
      interval_ns_ = analysis::round_interval(analysis::selected_span_ns(traces, trace_.query()),
                                              output::kMostBars);
    }
    const analysis::Activity activity =
        analysis::measure_activity(traces, trace_.query(), interval_ns_, types_);
    (is_csv_    ? output::write_activity_csv
     : is_json_ ? output::write_activity_json
                : output::write_activity_text)(activity, output::print);
    remark_on(activity, traces.first().info());
    return kSuccess;
  }

 private:
  void remark_on(const analysis::Activity& activity, const model::TraceInfo& info) const {
    if (activity.layers.empty() && activity.gauges.empty()) {
      say(trace_.query().is_everything() && types_.empty()
              ? info.path + " holds no objects and no gauges; `shmtrace latency` says why"
              : "no object or gauge matches the selection");
    }
    std::uint64_t unfinished = 0;
    for (const analysis::Activity::OfLayer& layer : activity.layers) {
      for (const analysis::LayerInterval& each : layer.intervals)
        unfinished += each.begun - each.completed;
    }
    if (unfinished != 0) {
      say("the depth leaves out " + output::counted(unfinished, "object") +
          " that never completed; see `shmtrace latency --open`");
    }
    if (activity.values_left_out != 0) {
      say("left out " + output::counted(activity.values_left_out, "value") +
          " that are not finite, or of gauges past the first " +
          std::to_string(analysis::Activity::kMostGauges) + "; choose some with -e or --filter");
    }
  }

  TraceFlags trace_;
  std::uint64_t interval_ns_ = 0;
  std::vector<std::string> types_;
  bool is_csv_ = false;
  bool is_json_ = false;
};

const Registration kTimeline({"timeline", Section::analyse,
                              "Draw rate, depth, percentiles, gauges, stalls and losses over time",
                              "shmtrace timeline -f run.trace\n"
                              "shmtrace timeline -f run.trace --interval 10ms --csv",
                              make<Timeline>});

}  // namespace
}  // namespace shmtrace::app
