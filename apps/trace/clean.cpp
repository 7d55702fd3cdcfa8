#include "base/error.hpp"
#include "base/file.hpp"
#include "base/units.hpp"
#include "output/common/buffer.hpp"
#include "output/common/sink.hpp"
#include "trace/command.hpp"

namespace shmtrace::app {
namespace {

class Clean : public Command {
 public:
  void declare(Flags& flags) override {
    declare_segment_flags(flags, wanted_);
    flags.toggle("-n,--dry-run", is_dry_run_, "Only say what would be removed");
  }

  int run(model::Problems& /*problems*/) override {
    int status = kSuccess;
    bool has_dead = false;
    for (const input::Segment& segment : input::find_segments(wanted_)) {
      has_dead = has_dead || (segment.is_live != true && !segment.is_foreign);
      try {
        clean(segment);
      } catch (const Error& error) {
        say(error.what());
        status = kFailure;
      }
    }
    if (!has_dead) {
      say("nothing to remove: no matching segment in " + segment_directory() + " is dead");
    }
    return status;
  }

 private:
  void clean(const input::Segment& segment) const {
    if (!segment.is_live && !segment.is_foreign) {
      say("left " + segment.path +
          ": cannot tell whether its process is gone; run as the file's owner");
    } else if (is_dry_run_ ? segment.is_live == false : input::remove_if_dead(segment)) {
      output::print((is_dry_run_ ? "would remove " : "removed ") + output::escaped(segment.path) +
                    " (" + format_size(segment.bytes) + ")\n");
    }
  }

  input::Wanted wanted_;
  bool is_dry_run_ = false;
};

const Registration kClean({"clean", Section::capture,
                           "Remove the segments of processes that have ended",
                           "shmtrace clean -s nvmf_tgt", make<Clean>});

}  // namespace
}  // namespace shmtrace::app
