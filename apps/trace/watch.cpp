#include "capture/watch/watch.hpp"

#include <fmt/format.h>

#include "analysis/why/why.hpp"
#include "base/clock.hpp"
#include "capture/watch/commands.hpp"
#include "capture/watch/files.hpp"
#include "common/kernel_flags.hpp"
#include "output/common/buffer.hpp"
#include "output/common/sink.hpp"
#include "output/common/why_words.hpp"
#include "output/live/incident.hpp"
#include "read/input/arrivals.hpp"
#include "read/input/open.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

/// What `shmtrace why` says first of a saved file, or "".
std::string first_finding(const std::string& path, const core::Query& query) {
  try {
    model::Problems unsaid;  // They are said when the file is saved, and when it is read.
    const auto trace = input::open_trace(path, unsaid, {.ends = query.ends});
    const analysis::Diagnosis diagnosis = analysis::diagnose(*trace, {.ends = query.ends});
    return diagnosis.findings.empty()
               ? ""
               : output::finding_sentence(diagnosis.findings.front(), diagnosis.scale);
  } catch (const Error& error) {
    say(path + " has no finding: " + error.what());
    return "";
  }
}

class Watch : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.add({Flag::Kind::repeated, "--slower-than", "[TYPE=]TIME",
               "The threshold for all objects, for one type, or for stalls (stall=TIME)",
               [this](const std::string& text) { options_.thresholds.add(text); }});
    flags
        .checked_text("--on", "EXPRESSION", "Any event that matches, such as 'status != 0'",
                      [this](const std::string& text) { options_.expressions.emplace_back(text); })
        .kind = Flag::Kind::repeated;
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
    flags.toggle("--jsonl", is_jsonl_, "Print one JSON object for each saved incident");
    flags.text("--exec", "COMMAND", command_,
               "Run this shell command after each, with $SHMTRACE_FILE, $SHMTRACE_CAUSE and more");
    flags.duration("--exec-timeout", command_timeout_ns_, "Kill it after this long (30s)",
                   kNsPerSecond);
    flags.toggle("-q,--quiet", is_quiet_, "Print only saved files, warnings and errors");
  }

  int run(model::Problems& problems) override {
    check_flags();
    const bool wants_all = trace_.choice.wants_all();
    options_.query = trace_.query();
    options_.allows_unknown_types = waits_ || wants_all;
    const std::string path = waits_ || wants_all ? "" : trace_.choice.path(problems);
    capture::prepare_directory(options_.directory);
    catch_stop_signals();
    if (!command_.empty()) commands_.emplace(command_, command_timeout_ns_, say);
    start_ns_ = system_ns();
    try {
      if (wants_all) {
        watch_all(problems);
      } else if (waits_) {
        follow_restarts(problems);
      } else {
        watch(path, problems);
      }
    } catch (const Error&) {
      wait_for_commands();  // What was pending has been saved.
      throw;
    }
    wait_for_commands();
    summarise();
    return totals_.failed_files == 0 ? kSuccess : kFailure;
  }

 private:
  void check_flags() const {
    const TraceChoice& choice = trace_.choice;
    if (options_.thresholds.empty() && options_.expressions.empty())
      throw UsageError("--slower-than or --on is required, to say what an incident is");
    if (options_.history_bytes < capture::kLeastHistoryBytes)
      throw UsageError("--history must be at least " + format_size(capture::kLeastHistoryBytes));
    if ((waits_ || choice.wants_all()) && choice.names_file()) {
      throw UsageError(std::string(waits_ ? "--wait" : "--all") +
                       " looks for a process; name it with -s, -p or -i in place of -f");
    }
    if (choice.wants_all() && kernel_.is_wanted())
      throw UsageError("--kernel follows the threads of one process, so it cannot go with --all");
    if (command_timeout_ns_ == 0) throw UsageError("--exec-timeout must be more than 0");
  }

  [[nodiscard]] bool should_stop() const {
    return stop_signal() != 0 || is_output_closed_ ||
           (duration_ns_ != 0 && system_ns() - start_ns_ >= duration_ns_);
  }

  void watch(const std::string& path, model::Problems& problems) {
    auto source = trace_.reading.open_live(path, problems);
    if (!source->info().is_live()) {
      if (kernel_.is_wanted()) {
        const std::string complaint = path + " has no running process, so --kernel can add nothing";
        if (!waits_) throw Error(complaint + "; leave it out, or add --wait");
        say(complaint);
      }
      return capture::watch_still(*source, options_, hooks_, totals_);
    }
    source = kernel_.add_to(std::move(source));
    if (!is_quiet_) say("watching " + path);
    capture::watch(*source, options_, hooks_, totals_);
  }

  void watch_all(model::Problems& problems) {
    capture::Roster roster(trace_.choice.wanted(), true, problems);
    if (!is_quiet_) say("waiting for processes");
    const auto open = [&](const std::string& path) {
      auto source = trace_.reading.open_live(path, problems);
      if (!is_quiet_) say("watching " + path);
      return source;
    };
    capture::watch_all(roster, open, options_, hooks_, totals_, problems);
  }

  void announce(const capture::Saved& saved) {
    try {
      output::print(is_jsonl_ ? output::incident_json(saved)
                              : output::escaped(saved.path + "  " + saved.cause) + "\n");
    } catch (const output::ClosedPipe&) {
      is_output_closed_ = true;  // What is pending is still saved.
    }
    if (!saved.finding.empty() && !is_jsonl_ && !is_quiet_)
      say(saved.path + ": why: " + saved.finding);
    if (commands_) commands_->start(saved.path, output::incident_variables(saved));
  }

  /// For as long as they get on, but only briefly after a signal.
  void wait_for_commands() {
    constexpr std::uint64_t kAfterSignalNs = 2 * kNsPerSecond;
    constexpr std::uint64_t kBetweenLooksNs = 2'000'000;
    if (!commands_) return;
    std::uint64_t until_ns = UINT64_MAX;
    for (; commands_->unfinished() != 0 && system_ns() < until_ns; sleep_ns(kBetweenLooksNs)) {
      if (stop_signal() != 0) until_ns = std::min(until_ns, system_ns() + kAfterSignalNs);
    }
    commands_.reset();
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
      const std::string objects =
          options_.thresholds.empty() ? "" : fmt::format(" and {} objects", totals.objects);
      say(fmt::format("watched {} events{}; saved {} file{} with {} incident{}", totals.events,
                      objects, totals.files, totals.files == 1 ? "" : "s",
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
    if (totals.objects == 0 && totals.files == 0 && !options_.thresholds.empty()) {
      say(options_.query.is_everything()
              ? "no object began; enable the groups that begin and end them with `shmtrace enable`"
              : "no object matched the selection");
    }
  }

  TraceFlags trace_;
  KernelFlags kernel_;
  capture::WatchOptions options_;
  capture::WatchTotals totals_;
  capture::WatchHooks hooks_{[this] { return should_stop(); },
                             [this](const std::string& path) {
                               const bool is_shown = !is_quiet_ || is_jsonl_ || !command_.empty();
                               return is_shown ? first_finding(path, options_.query) : "";
                             },
                             [this](const capture::Saved& saved) { announce(saved); }, say};
  std::string command_;
  std::uint64_t command_timeout_ns_ = 30 * kNsPerSecond;
  std::optional<capture::Commands> commands_;
  std::uint64_t duration_ns_ = 0;
  std::uint64_t start_ns_ = 0;
  bool waits_ = false;
  bool is_jsonl_ = false;
  bool is_quiet_ = false;
  bool is_output_closed_ = false;
};

const Registration kWatch(
    {"watch", Section::capture, "Save the moments around each slow or hung object, stall or error",
     "shmtrace watch -s storage --slower-than 5ms -o incidents --wait\n"
     "shmtrace watch --slower-than bdev_io=2ms --slower-than stall=500us -o .\n"
     "shmtrace watch -s worker --all --on 'status != 0' -o . --exec 'logger \"$SHMTRACE_CAUSE\"'",
     make<Watch>});

}  // namespace
}  // namespace shmtrace::app
