#include "output/common/sink.hpp"
#include "output/json/summary.hpp"
#include "output/text/summary.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

class Events : public Command {
 public:
  void declare(Flags& flags) override {
    choice_.declare(flags);
    flags.text("-e,--events", "LIST", list_, "Only these tracepoints");
    flags.positional("LIST", list_, "The same as -e");
    flags.toggle("--format", shows_format_,
                 "Add each tracepoint's fields, with type, size and sign");
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    const auto source = input::open_live(choice_.path(problems), problems);
    const analysis::TracepointList list = analysis::list_tracepoints(source->info(), list_);
    output::print(is_json_ ? output::tracepoints_json(list)
                           : output::tracepoints_text(list, shows_format_));
    return kSuccess;
  }

 private:
  TraceChoice choice_;
  std::string list_;
  bool shows_format_ = false;
  bool is_json_ = false;
};

const Registration kEvents(
    {"events", Section::read,
     "List the groups and tracepoints, with their switches, filters and triggers",
     "shmtrace events -s nvmf_tgt --format", make<Events>});

}  // namespace
}  // namespace shmtrace::app
