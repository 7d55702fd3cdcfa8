#include <fmt/format.h>

#include "analysis/stalls/stalls.hpp"
#include "base/units.hpp"
#include "common/saving.hpp"
#include "common/summary.hpp"
#include "output/perfetto/perfetto.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

class Export : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags
        .text("-o,--output", "FILE", output_,
              "The Perfetto trace to write; an old one is kept as FILE.old")
        .required();
    flags.number("--top", "N", top_,
                 "Each thread's silences to show, or stalls to name the delayed objects of (10)",
                 1);
    flags.toggle("-q,--quiet", is_quiet_, "Print no summary");
  }

  int run(model::Problems& problems) override {
    const std::vector<std::string> paths = trace_.choice.paths(problems);
    check_output(output_);
    const auto traces = trace_.reading.open_set(paths, problems);
    output::ExportTotals totals;
    save_as(output_, [&](const File& file) {
      const auto write = [&](std::string_view bytes) { file.write(bytes); };
      totals = output::write_perfetto(traces, trace_.query(), top_, write);
    });
    report(totals, traces.first().info());
    return kSuccess;
  }

 private:
  void report(const output::ExportTotals& totals, const model::TraceInfo& info) const {
    constexpr std::uint64_t kLargeBytes = std::uint64_t{500} << 20;
    if (!is_quiet_) {
      print_error(fmt::format(
          "{}: {} complete and {} incomplete objects, {} other events, {} calls, {} stalls or "
          "silences, {} losses, {}\n",
          output_, totals.complete, totals.incomplete, totals.instants, totals.calls, totals.stalls,
          totals.losses, format_size(totals.bytes)));
    }
    if (totals.complete + totals.incomplete + totals.instants + totals.calls + totals.stalls == 0) {
      if (trace_.query().is_everything()) {
        warn_of_no_events(info);
      } else {
        say("no event matches the selection");
      }
    } else if (totals.complete == 0 && totals.incomplete != 0) {
      say("no object is complete; the group that ends them may have been off, and `shmtrace "
          "latency` says more");
    }
    if (totals.has_doubtful_pairs) {
      say("a filter in the application dropped begins and ends, so some may be paired wrongly");
    }
    if (totals.bytes > kLargeBytes) {
      say("a browser may lack the memory for a file of this size; export less with --since and "
          "--until, or --id");
    }
  }

  TraceFlags trace_;
  std::string output_;
  std::size_t top_ = analysis::kDefaultTopStalls;
  bool is_quiet_ = false;
};

const Registration kExport(
    {"export", Section::analyse, "Write a trace for Perfetto's viewer",
     "shmtrace export -f run.trace -o run.pftrace\n"
     "shmtrace export -f run.trace --since 1.2s --until 1.3s -o part.pftrace",
     make<Export>});

}  // namespace
}  // namespace shmtrace::app
