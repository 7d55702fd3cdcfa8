#include "output/common/sink.hpp"
#include "output/json/summary.hpp"
#include "output/text/summary.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

class Info : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    const auto traces = trace_.open(problems);
    const analysis::TraceSummary summary = analysis::summarise_trace(traces, trace_.query());
    output::print(is_json_ ? output::summary_json(summary) : output::summary_text(summary));
    return kSuccess;
  }

 private:
  TraceFlags trace_;
  bool is_json_ = false;
};

const Registration kInfo({"info", Section::read,
                          "Show the process, the clock, and what each thread wrote, kept and lost",
                          "shmtrace info -f run.trace", make<Info>});

}  // namespace
}  // namespace shmtrace::app
