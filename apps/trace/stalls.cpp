#include "analysis/stalls/stalls.hpp"

#include <algorithm>

#include "analysis/stalls/logged_stalls.hpp"
#include "output/common/latency_words.hpp"
#include "output/json/stalls.hpp"
#include "output/text/stalls.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

/// Names what to do about a result that is empty, or that the kernel's events did not reach.
void remark_on(const analysis::Stalls& found, const model::TraceInfo& info,
               const core::Query& query, bool is_of_gaps) {
  if (found.stalls.empty()) {
    if (!query.is_everything()) return say("no stall matches the selection");
    if (is_of_gaps) return say("the log holds no gaps");
    if (analysis::has_kernel_events(info) &&
        std::ranges::none_of(info.tracepoints, [](const catalog::Description& tracepoint) {
          return tracepoint.id < model::kFirstKernelId;
        })) {
      return say(info.path +
                 " holds no stalls; merge kernel text with an application's trace by "
                 "--kernel-trace, or name gaps with --gaps");
    }
    return say(info.path +
               " holds no stall from heartbeat(), and no pause that a complete object spans; was "
               "a group with objects switched on?");
  }
  for (const analysis::ThreadStalls& each : found.threads) {
    if (each.total.match != analysis::KernelMatch::thread_not_found) continue;
    say(is_of_gaps ? "cpu " + std::to_string(each.thread.lcore) +
                         " was idle during its gaps; check the log's columns and its clock"
                   : "the kernel trace does not show the thread of lcore " +
                         std::to_string(each.thread.lcore) +
                         "; pin the thread, or name its CPU with --cpu-map");
  }
}

class Stalls : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.number("--top", "N", top_, "How many to list for each thread (10)", 1);
    flags.text("--gaps", "FILE", gaps_,
               "Explain another tool's gaps: rows of cpu, tid, start and end");
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    const auto traces = trace_.open(problems);
    const std::vector<model::Source*> kernels = analysis::kernel_sources_of(traces);
    if (!gaps_.empty() && std::ranges::count(kernels, kernels[0]) != std::ssize(kernels))
      throw UsageError("--gaps names the CPUs of one host, so it takes one capture of the kernel");
    if (top_ == 0) top_ = is_json_ && !gaps_.empty() ? SIZE_MAX : analysis::kDefaultTopStalls;
    const analysis::Stalls found =
        gaps_.empty() ? analysis::find_stalls(traces, trace_.query(), top_)
                      : analysis::explain_logged_stalls(*kernels[0], read_gaps(*kernels[0]),
                                                        trace_.query(), top_);
    (is_json_ ? output::write_stalls_json : output::write_stalls_text)(found, output::print);
    remark_on(found, kernels[0]->info(), trace_.query(), !gaps_.empty());
    if (found.gaps != 0) say(output::loss_remark(found.lost_events, found.gaps));
    return kSuccess;
  }

 private:
  [[nodiscard]] analysis::StallLog read_gaps(const model::Source& source) const {
    return analysis::read_stall_log(input::open_content(gaps_, source.problems()),
                                    source.problems());
  }

  TraceFlags trace_;
  std::size_t top_ = 0;
  std::string gaps_;
  bool is_json_ = false;
};

const Registration kStalls({"stalls", Section::analyse,
                            "Show when each thread stood still, what that delayed, and why",
                            "shmtrace stalls -f run.trace\n"
                            "shmtrace stalls -f kernel.txt --gaps gaps.tsv --top 3",
                            make<Stalls>});

}  // namespace
}  // namespace shmtrace::app
