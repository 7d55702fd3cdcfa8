#include "capture/record/snapshot.hpp"

#include <optional>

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
    const std::string path = trace_.choice.path(problems);
    const auto source = trace_.reading.open(path, problems);
    // Refuses a wrong selection before anything goes down a pipe.
    if (!trace_.query().is_everything()) core::Reader check(*source, trace_.query());
    std::optional<recording::Writer> writer;
    save_as(output_, [&](File file) {
      capture::save(*source, trace_.query(), writer.emplace(std::move(file), source->info()));
    });
    if (!is_quiet_) print_error(summarise(*writer, output_));
    if (writer->accounts().total().written() == 0) warn_of_no_events(source->info());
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
