#include <filesystem>

#include "base/strings.hpp"
#include "output/common/buffer.hpp"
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
    const std::vector<std::string> paths = choice_.paths(problems);
    std::error_code ignored;
    std::vector<std::shared_ptr<model::TraceInfo>> infos;
    // Opening a running process as live spares a copy of its rings.
    if (paths.size() == 1 && !std::filesystem::is_directory(paths[0], ignored)) {
      for (const auto& each : input::open_live_processes(paths[0], problems))
        infos.push_back(each->shared_info());
      if (infos.size() == 1) {
        output::print(listing(*infos[0]));
        return kSuccess;
      }
    } else {
      allow_many_files();
      for (const auto& each : set::open_all(paths, problems)) infos.push_back(each->shared_info());
    }
    std::vector<std::string> parts;
    for (const auto& info : infos) {
      const std::string label = info->label_as(parts.size());
      parts.push_back((is_json_ ? "" : "Process " + output::escaped(label) + "\n") +
                      listing(*info));
      if (is_json_) parts.back().pop_back();
    }
    output::print(is_json_ ? R"({"processes":[)" + join(parts, ",") + "]}\n" : join(parts, "\n"));
    return kSuccess;
  }

 private:
  [[nodiscard]] std::string listing(const model::TraceInfo& info) const {
    const analysis::TracepointList list = analysis::list_tracepoints(info, list_);
    return is_json_ ? output::tracepoints_json(list)
                    : output::tracepoints_text(list, shows_format_);
  }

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
