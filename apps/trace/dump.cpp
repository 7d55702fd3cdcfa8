#include <algorithm>

#include "output/dump/dump.hpp"

#include <poll.h>
#include <unistd.h>

#include "base/output/output_file.hpp"
#include "common/summary.hpp"
#include "output/arrow/events.hpp"
#include "output/common/latency_words.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

/// A follower that has nothing to write would otherwise never learn that `head` has left.
bool is_output_closed() {
  pollfd out{STDOUT_FILENO, 0, 0};
  return poll(&out, 1, 0) > 0;
}

class Dump : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.toggle("-t,--ticks", options_.shows_ticks, "Add each time in clock ticks");
    flags.toggle("-T,--deltas", options_.shows_deltas, "Print the time since the previous line");
    flags.toggle("-j,--json", is_json_, "Print SPDK's JSON document");
    flags.toggle("--jsonl", is_jsonl_, "Print one JSON object per line");
    flags.toggle("--arrow", is_arrow_, "Write an Apache Arrow stream, with typed columns");
    flags.toggle("--follow", follows_, "Print events as they happen");
    flags.toggle("-q,--quiet", is_quiet_, "Do not remark on a dump without events");
  }

  int run(model::Problems& problems) override {
    if (is_json_ && is_jsonl_)
      throw UsageError("-j and --jsonl are two forms of output; choose one");
    if (is_json_ && follows_)
      throw UsageError("-j prints one whole document; use --jsonl with --follow");
    if (is_arrow_ && (is_json_ || is_jsonl_ || follows_))
      throw UsageError("--arrow writes one whole table; leave out -j, --jsonl and --follow");
    if (is_arrow_) require_writable("-");
    if (is_json_) options_.form = output::Form::json;
    if (is_jsonl_) options_.form = output::Form::jsonl;
    if (!follows_) return dump(trace_.open(problems));
    const std::vector<std::string> paths = trace_.choice.running_paths(problems);
    auto sources = trace_.reading.open_all_live(paths, problems);
    if (std::ranges::any_of(sources, [](const auto& each) { return each->info().is_live(); }))
      return follow(sources);
    if (sources.empty()) return dump(trace_.open(problems));
    return dump(trace_.reading.make_set(
        {std::make_move_iterator(sources.begin()), std::make_move_iterator(sources.end())}));
  }

 private:
  /// Returns the number of events.
  std::uint64_t write(const core::TraceSet& traces) {
    if (!is_arrow_) {
      core::Reader reader(traces, trace_.query(), {}, core::Coverage::selected_events);
      return output::dump(reader, options_, output::print);
    }
    const auto totals = output::write_arrow_events(traces, trace_.query(), output::print);
    if (totals.gaps != 0) say(output::loss_remark(totals.lost_events, totals.gaps));
    return totals.events;
  }

  int dump(const core::TraceSet& traces) {
    if (write(traces) != 0 || is_quiet_) return kSuccess;
    if (trace_.query().is_everything()) {
      warn_of_no_events(traces.first().info());
    } else {
      say("no event matches the selection");
    }
    return kSuccess;
  }

  int follow(const std::vector<std::unique_ptr<model::LiveSource>>& sources) {
    catch_stop_signals();
    std::vector<model::LiveSource*> followed;
    followed.reserve(sources.size());
    for (const auto& source : sources) followed.push_back(source.get());
    core::Reader reader(followed, trace_.query(), core::Reader::Follow());
    output::follow(reader, options_, output::print,
                   [] { return stop_signal() != 0 || is_output_closed(); });
    return kSuccess;
  }

  TraceFlags trace_;
  output::DumpOptions options_;
  bool is_json_ = false;
  bool is_jsonl_ = false;
  bool is_arrow_ = false;
  bool follows_ = false;
  bool is_quiet_ = false;
};

const Registration kDump({"dump", Section::read, "Print the events, as text or JSON",
                          "shmtrace -s nvmf_tgt -p 4242 -e bdev\nshmtrace -f run.trace --id r2128",
                          make<Dump>});

}  // namespace
}  // namespace shmtrace::app
