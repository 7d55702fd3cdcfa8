#include "base/file.hpp"
#include "base/units.hpp"
#include "output/common/sink.hpp"
#include "output/json/document.hpp"
#include "output/text/table.hpp"
#include "trace/command.hpp"

namespace shmtrace::app {
namespace {

std::string as_json(const std::vector<input::Segment>& segments) {
  output::Json items = output::Json::array();
  for (const input::Segment& each : segments) {
    items.push_back({{"name", each.name},
                     {"pid", output::or_null(each.pid)},
                     {"path", each.path},
                     {"live", output::or_null(each.is_live)},
                     {"bytes", each.bytes},
                     {"shm_id", output::or_null(each.shm_id)},
                     {"state", each.state_name()},
                     {"format", each.format != nullptr ? each.format->name : "segment"}});
  }
  return output::json_text({{"segments", items}});
}

std::string as_text(const std::vector<input::Segment>& segments) {
  const auto number = [](const std::optional<std::uint32_t>& value) {
    return value ? std::to_string(*value) : "-";
  };
  output::Table table({"name", ">pid", ">id", "state", "format", ">size", "path"});
  for (const input::Segment& each : segments) {
    table.add({each.name, number(each.pid), number(each.shm_id), std::string(each.state_name()),
               std::string(each.format != nullptr ? each.format->writer : "-"),
               format_size(each.bytes), each.path});
  }
  return table.text();
}

class List : public Command {
 public:
  void declare(Flags& flags) override {
    declare_segment_flags(flags, wanted_);
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    std::vector<input::Segment> segments = input::find_segments(wanted_);
    for (const input::Segment& each : segments) {
      if (!each.trouble.empty()) problems.warn(each.trouble);
    }
    std::erase_if(segments, [](const input::Segment& each) { return each.is_foreign; });
    if (segments.empty() && !is_json_) {
      say("no segments in " + segment_directory());
    } else {
      output::print(is_json_ ? as_json(segments) : as_text(segments));
    }
    return kSuccess;
  }

 private:
  input::Wanted wanted_;
  bool is_json_ = false;
};

const Registration kList({"list", Section::read, "List the segments, with their state and size",
                          "shmtrace list", make<List>});

}  // namespace
}  // namespace shmtrace::app
