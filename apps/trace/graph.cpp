#include "output/text/graph.hpp"

#include "model/attachments.hpp"
#include "output/json/calls.hpp"
#include "trace/hooks.hpp"

namespace shmtrace::app {
namespace {

class Graph : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.duration("--min", min_ns_, "Leave out calls that were shorter than this");
    flags.toggle("--summary", is_summary_, "Calls, total and self time of each function");
    flags.toggle("--folded", is_folded_, "Self time in ns for each call path, for flame graphs");
    flags.toggle("-j,--json", is_json_, "Print the summary as JSON");
  }

  int run(model::Problems& problems) override {
    if (is_folded_ && (is_summary_ || is_json_)) {
      throw UsageError("--folded is a form of its own; leave out --summary and -j");
    }
    const auto traces = trace_.open(problems);
    analysis::CallPass pass(traces, trace_.query());
    const output::GraphTotals totals =
        is_folded_ ? output::write_folded(pass, min_ns_, output::print)
        : is_summary_ || is_json_
            ? output::write_call_summary(
                  pass, min_ns_, is_json_ ? output::call_summary_json : output::call_summary_text,
                  output::print)
            : output::write_graph(pass, min_ns_, output::print);
    if (totals.shown != 0) return kSuccess;
    if (totals.records != 0) {
      say("no call matches; calls are in the group `function`, so -e and --filter must let that "
          "in");
    } else if (model::tracers_of(traces.first().info()).settings.has_hooks != 0) {
      say(traces.first().info().path +
          " holds no calls; switch them on with `shmtrace functions on` or SHMTRACE_FUNCTIONS=1");
    } else {
      say(traces.first().info().path + " holds no calls; for a program's, " +
          std::string(kHowToAddHooks));
    }
    return kSuccess;
  }

 private:
  TraceFlags trace_;
  std::uint64_t min_ns_ = 0;
  bool is_summary_ = false;
  bool is_folded_ = false;
  bool is_json_ = false;
};

const Registration kGraph({"graph", Section::analyse, "Show nested calls with their durations",
                           "shmtrace graph -f run.trace --min 10us\n"
                           "shmtrace graph -f run.trace --id r2128",
                           make<Graph>});

}  // namespace
}  // namespace shmtrace::app
