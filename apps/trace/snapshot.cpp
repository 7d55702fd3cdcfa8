#include "capture/record/snapshot.hpp"

#include "common/saving.hpp"
#include "common/summary.hpp"
#include "read/core/reader.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

class Snapshot : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags
        .text("-o,--output", "FILE", output_,
              "The recording to write; an old one is kept as FILE.old")
        .required();
    flags.toggle("-q,--quiet", is_quiet_, "Print no summary");
  }

  int run(model::Problems& problems) override {
    // A selection needs one timeline. Without one, each process stays on its own clock.
    const std::vector<std::string> paths = trace_.choice.paths(problems);
    const set::OpenSet traces = trace_.query().is_everything()
                                    ? trace_.reading.open_unaligned(paths, problems)
                                    : trace_.reading.open_set(paths, problems);
    // Refuses a wrong selection before anything goes down a pipe.
    if (!trace_.query().is_everything()) core::Reader check(traces, trace_.query());
    std::deque<recording::Writer> writers;
    save_as(output_,
            [&](File file) { writers = capture::save(traces, trace_.query(), std::move(file)); });
    if (!is_quiet_) print_error(summarise(writers, output_));
    if (total_of(writers).written() == 0) warn_of_no_events(traces.first().info());
    return kSuccess;
  }

 private:
  TraceFlags trace_;
  std::string output_;
  bool is_quiet_ = false;
};

const Registration kSnapshot({"snapshot", Section::capture,
                              "Save the rings, or convert any trace, as a recording",
                              "shmtrace snapshot -s nvmf_tgt -o now.trace", make<Snapshot>});

}  // namespace
}  // namespace shmtrace::app
