#include "output/text/why.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/units.hpp"
#include "output/common/latency_words.hpp"
#include "output/common/sink.hpp"
#include "output/json/why.hpp"
#include "trace/command.hpp"
#include "trace/dump_command.hpp"
#include "trace/trace_flags.hpp"
#include "trace/type_flag.hpp"

namespace shmtrace::app {
namespace {

class Why : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    declare_types(flags, request_.types,
                  "Take these types as the requests (those without a parent)");
    flags.checked_text("--above", "LIMIT", "Where the tail starts: a percentile or a time (p99)",
                       [this](const std::string& text) { set_tail(lowercase(trim(text))); });
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    const std::vector<std::string> paths = trace_.choice.paths(problems);
    const auto traces = trace_.reading.open_set(paths, problems);
    const analysis::Diagnosis diagnosis = analysis::diagnose(traces, trace_.query(), request_);
    output::print((is_json_ ? output::why_json : output::why_text)(
        diagnosis, dump_command(paths, trace_.reading)));
    if (!diagnosis.tails.empty()) return kSuccess;
    for (const std::string& remark :
         output::latency_remarks(analysis::measure_latency(traces, trace_.query()), traces)) {
      say(remark);
    }
    return kSuccess;
  }

 private:
  void set_tail(std::string text) {
    request_.above_ns = parse_duration(text);
    if (request_.above_ns) return;
    if (text.starts_with("p999") && text.find('.') == std::string::npos) text.insert(3, ".");
    const char* end = text.data() + text.size();
    if (!text.starts_with('p') || text.size() == 1 ||
        std::from_chars(text.data() + 1, end, request_.percentile).ptr != end ||
        !(request_.percentile >= 50 && request_.percentile < 100)) {
      throw UsageError(
          "--above: " + in_quotes(text) +
          " is neither a percentile from p50 up, such as p99.9, nor a time such as 2ms");
    }
  }

  TraceFlags trace_;
  analysis::WhyRequest request_;
  bool is_json_ = false;
};

const Registration kWhy({"why", Section::analyse,
                         "Say where the slowest requests lost their time, and what marks them",
                         "shmtrace why -f run.trace\n"
                         "shmtrace why -s nvmf_tgt --type bdev_io --above 2ms",
                         make<Why>});

}  // namespace
}  // namespace shmtrace::app
