#include "output/text/latency.hpp"

#include "base/error.hpp"
#include "output/common/latency_words.hpp"
#include "output/common/sink.hpp"
#include "output/json/latency.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

class Latency : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.text("--by", "FIELD", request_.by,
               "Split by owner, lcore, process, size or an argument; also as offset/1G or "
               "bdev_io.owner");
    flags.toggle("--histogram", view_.shows_histogram, "Draw each layer's distribution");
    flags.number("--slowest", "N", request_.slowest,
                 "Show the N slowest objects, event by event across their layers", 1);
    flags.toggle("--open", view_.shows_open, "List what was still in flight when the trace ends");
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    constexpr std::size_t kMostOpen = 10'000;
    if (request_.slowest > analysis::SlowestObjects::kMostListed) {
      throw UsageError("--slowest lists at most " +
                       std::to_string(analysis::SlowestObjects::kMostListed) +
                       " objects; `shmtrace --filter 'age > 1ms'` prints any number");
    }
    view_.shows_slowest = request_.slowest != 0;
    request_.open = view_.shows_open ? kMostOpen : 0;
    const auto traces = trace_.open(problems);
    const analysis::Latencies latencies =
        analysis::measure_latency(traces, trace_.query(), request_);
    output::print((is_json_ ? output::latency_json : output::latency_text)(latencies, view_));
    for (const std::string& remark : output::latency_remarks(latencies, traces)) say(remark);
    return kSuccess;
  }

 private:
  TraceFlags trace_;
  analysis::LatencyRequest request_;
  output::LatencyView view_;
  bool is_json_ = false;
};

const Registration kLatency({"latency", Section::analyse,
                             "Show how long objects took, per layer and stage",
                             "shmtrace latency -f run.trace --slowest 3\n"
                             "shmtrace latency -s nvmf_tgt --by owner --open",
                             make<Latency>});

}  // namespace
}  // namespace shmtrace::app
