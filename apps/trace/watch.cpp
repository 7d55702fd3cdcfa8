#include "capture/watch/watch.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "capture/watch/files.hpp"
#include "common/kernel_flags.hpp"
#include "output/common/buffer.hpp"
#include "output/common/sink.hpp"
#include "read/input/arrivals.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

constexpr std::uint64_t kLeastHistory = 1 << 20;

class Watch : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags
        .add({Flag::Kind::repeated, "--slower-than", "[TYPE=]TIME",
              "The threshold for all objects, for one type, or for stalls (stall=TIME)",
              [this](const std::string& text) { options_.thresholds.add(text); }})
        .required();
    flags.text("-o,--output", "DIR", options_.directory, "Where to save recordings").required();
    flags.duration("--before", options_.before_ns, "Save this much before its begin (100ms)");
    flags.duration("--after", options_.after_ns, "Save this much after its end (100ms)");
    flags.duration("--hold-off", options_.hold_off_ns,
                   "After an incident that gets a file, only count others for this long (10s)");
    flags.number("--max-files", "N", options_.max_files,
                 "After this many files, only count incidents (100)", 1);
    flags.duration("--patience", options_.patience_ns,
                   "Wait this long past the threshold for an end, before calling it hung (1s)");
    flags.size("--history", options_.history_bytes, "Memory for recent events (256M)");
    flags.duration("-t,--duration", duration_ns_, "Stop after this long; a bare number is seconds",
                   kNsPerSecond);
    flags.toggle("--wait", waits_, "Wait for the application to start, and follow its restarts");
    kernel_.declare(flags);
    flags.toggle("-q,--quiet", is_quiet_, "Print only saved files, warnings and errors");
  }

  int run(model::Problems& problems) override {
    if (options_.history_bytes < kLeastHistory) {
      throw UsageError("--history must be at least " + format_size(kLeastHistory));
    }
    if (waits_ && trace_.choice.names_file()) {
      throw UsageError("--wait looks for a process; name it with -s, -p or -i in place of -f");
    }
    options_.query = trace_.query();
    options_.allows_unknown_types = waits_;
    const std::string path = waits_ ? "" : trace_.choice.path(problems);
    capture::prepare_directory(options_.directory);
    catch_stop_signals();
    start_ns_ = system_ns();
    if (waits_) {
      follow_restarts(problems);
    } else {
      watch(path, problems);
    }
    summarise();
    return totals_.failed_files == 0 ? kSuccess : kFailure;
  }

 private:
  [[nodiscard]] bool should_stop() const {
    return stop_signal() != 0 || is_output_closed_ ||
           (duration_ns_ != 0 && system_ns() - start_ns_ >= duration_ns_);
  }

  void watch(const std::string& path, model::Problems& problems) {
    const capture::WatchHooks hooks{
        [this] { return should_stop(); },
        [this](const std::string& file, const std::string& cause) { announce(file, cause); }, say};
    auto source = trace_.reading.open_live(path, problems);
    if (!source->info().is_live()) {
      if (kernel_.is_wanted()) {
        const std::string complaint = path + " has no running process, so --kernel can add nothing";
        if (!waits_) throw Error(complaint + "; leave it out, or add --wait");
        say(complaint);
      }
      return capture::watch_still(*source, options_, hooks, totals_);
    }
    source = kernel_.add_to(std::move(source));
    if (!is_quiet_) say("watching " + path);
    capture::watch(*source, options_, hooks, totals_);
  }

  void announce(const std::string& file, const std::string& cause) {
    try {
      output::print(output::escaped(file + "  " + cause) + "\n");
    } catch (const output::ClosedPipe&) {
      is_output_closed_ = true;  // What is pending is still saved.
    }
  }

  void follow_restarts(model::Problems& problems) {
    input::Arrivals arrivals(trace_.choice.wanted(), problems);
    for (bool has_said = is_quiet_; !should_stop(); sleep_ns(arrivals.nap_ns())) {
      kernel_.prepare(problems);
      const std::optional<input::Segment> segment = arrivals.take_next();
      if (!segment) {
        if (!std::exchange(has_said, true)) say("waiting for the application to start");
        continue;
      }
      has_said = is_quiet_;
      try {
        watch(segment->path, problems);
      } catch (const UsageError&) {
        throw;
      } catch (const Error& error) {
        problems.damage(error.what());  // The next run may be the one that matters.
      }
    }
  }

  void summarise() const {
    const capture::WatchTotals& totals = totals_;
    if (!is_quiet_) {
      say(fmt::format("watched {} events and {} objects; saved {} file{} with {} incident{}",
                      totals.events, totals.objects, totals.files, totals.files == 1 ? "" : "s",
                      totals.files + totals.joined, totals.files + totals.joined == 1 ? "" : "s"));
    }
    if (totals.held_off + totals.over_cap != 0) {
      say(fmt::format("suppressed {} by --hold-off and {} by --max-files", totals.held_off,
                      totals.over_cap));
    }
    if (totals.lost != 0) {
      say(
          fmt::format("{} events were lost, and objects across those gaps were not judged; give "
                      "the application larger rings",
                      totals.lost));
    }
    if (totals.objects == 0 && totals.files == 0) {
      say(options_.query.is_everything()
              ? "no object began; enable the groups that begin and end them with `shmtrace enable`"
              : "no object matched the selection");
    }
  }

  TraceFlags trace_;
  KernelFlags kernel_;
  capture::WatchOptions options_;
  capture::WatchTotals totals_;
  std::uint64_t duration_ns_ = 0;
  std::uint64_t start_ns_ = 0;
  bool waits_ = false;
  bool is_quiet_ = false;
  bool is_output_closed_ = false;
};

const Registration kWatch(
    {"watch", Section::capture, "Save the moments around each slow or hung object, or stall",
     "shmtrace watch -s storage --slower-than 5ms -o incidents --wait\n"
     "shmtrace watch --slower-than bdev_io=2ms --slower-than stall=500us -o .",
     make<Watch>});

}  // namespace
}  // namespace shmtrace::app
