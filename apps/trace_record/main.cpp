// shmtrace_record: drains a segment into a recording.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "capture/record/recorder.hpp"
#include "common/kernel_flags.hpp"
#include "common/program.hpp"
#include "common/saving.hpp"
#include "common/summary.hpp"
#include "read/input/open.hpp"
#include "shared/filter/event_list.hpp"
#include "trace_record/child.hpp"

namespace shmtrace::app {
namespace {

struct Options {
  input::Wanted wanted;
  std::string output;
  std::string event_list;
  std::uint64_t duration_ns = 0;
  std::uint64_t max_bytes = 0;
  bool is_quiet = false;
  bool waits = false;
  std::vector<std::string> command;
  KernelFlags kernel;
};

std::optional<Options> parse_options(std::vector<std::string> words) {
  Options options;
  const auto dashes = std::ranges::find(words, "--");
  const bool has_command = dashes != words.end();
  if (has_command) options.command.assign(dashes + 1, words.end());
  words.erase(dashes, words.end());

  Flags flags;
  declare_segment_flags(flags, options.wanted);
  flags
      .text("-f,--file", "OUT", options.output,
            "The recording to write; an old one is kept as OUT.old")
      .required();
  flags.text("-e,--events", "LIST", options.event_list,
             "The events that COMMAND starts with, such as all");
  flags.duration("-t,--duration", options.duration_ns,
                 "Stop after this long; a bare number is seconds", kNsPerSecond);
  options.max_bytes = UINT64_MAX;
  flags.size("--max-size", options.max_bytes, "Keep the newest events within this much disk");
  flags.toggle("--wait", options.waits, "Wait for the application to start");
  options.kernel.declare(flags);
  flags.toggle("-q,--quiet", options.is_quiet, "Print only warnings and errors");
  const Usage usage{"shmtrace_record",
                    "Records a running application, or the command after --, until it exits or "
                    "until SIGINT or SIGTERM.",
                    "Example:\n  shmtrace_record -s nvmf_tgt -p 4242 -f run.trace\n"
                    "  shmtrace_record -f run.trace -e all -- ./nvmf_tgt -c config.json"};
  if (!parse(flags, usage, std::move(words))) return std::nullopt;

  if (options.max_bytes < recording::kLeastMaxSize) {
    throw UsageError("--max-size must be at least " + format_size(recording::kLeastMaxSize));
  }
  if (options.max_bytes == UINT64_MAX) options.max_bytes = 0;
  if (has_command && options.command.empty()) throw UsageError("no command follows --");
  if (has_command && (!options.wanted.is_anything() || options.waits)) {
    throw UsageError("-s, -p, -i and --wait name another process; with -- COMMAND leave them out");
  }
  if (!options.event_list.empty()) {
    if (!has_command)
      throw UsageError("-e is for -- COMMAND; switch a running process with `shmtrace enable`");
    static_cast<void>(filter::EventList(options.event_list, {}));
  }
  return options;
}

/// One line on a terminal, rewritten in place.
class ProgressLine {
 public:
  explicit ProgressLine(bool is_wanted) : is_shown_(is_wanted && isatty(STDERR_FILENO) != 0) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (is_shown_) print_error("\r\033[K");
  }

  void show(const recording::Writer& writer) const {
    if (!is_shown_) return;
    const model::Account total = writer.accounts().total();
    print_error(fmt::format("\r\033[K{} s, {} events, {} lost, {}\r",
                            (system_ns() - start_ns_) / kNsPerSecond, total.kept, total.lost,
                            format_size(writer.file_bytes())));
  }

 private:
  bool is_shown_;
  std::uint64_t start_ns_ = system_ns();
};

/// Returns whether the application wrote any.
bool warn_of_missing_events(const recording::Writer& writer) {
  model::Account own;
  std::uint64_t lost_in_kernel = 0;
  for (const model::Account& account : writer.accounts().sorted()) {
    if (account.thread.kind == model::ThreadKind::kernel) lost_in_kernel += account.lost;
    if (!account.thread.is_application()) continue;
    own.kept += account.kept + account.cleared;
    own.lost += account.lost;
  }
  if (own.lost != 0) {
    say(
        fmt::format("{} events were lost, and the recording marks where; start it earlier, or give "
                    "the application larger rings",
                    own.lost));
  }
  if (lost_in_kernel != 0) {
    say(
        fmt::format("{} kernel events were lost, and the recording marks where; raise "
                    "--kernel-buffer, or choose fewer with --kernel=EVENTS",
                    lost_in_kernel));
  }
  return own.written() != 0;
}

bool record_into(File file, const Options& options, model::LiveSource& source,
                 const std::function<bool()>& should_stop) {
  // Not every file system can, and on a descriptor of the shell's the lock would outlive us.
  if (!is_written_in_place(options.output))
    static_cast<void>(try_lock_byte(file.fd(), recording::kRecorderLockByte));
  if (!options.is_quiet) say("recording " + source.info().path + " to " + options.output);
  recording::Writer writer(std::move(file), source.info(), options.max_bytes);
  const std::uint64_t start_ns = system_ns();
  try {
    const ProgressLine progress(!options.is_quiet);
    const auto is_over = [&] {
      return should_stop() ||
             (options.duration_ns != 0 && system_ns() - start_ns >= options.duration_ns);
    };
    capture::record(source, writer, {is_over, [&] { progress.show(writer); }});
  } catch (const Error& error) {
    throw Error(fmt::format("{}; {} keeps what was recorded before", error.what(),
                            options.output == "-" ? "the stream" : options.output));
  }
  if (!options.is_quiet) print_error(summarise(writer, options.output));
  for (const std::string& note : source.info().notes) source.problems().warn(note);
  return warn_of_missing_events(writer);
}

/// Returns whether the application wrote any events.
bool record(const Options& options, model::LiveSource& source,
            const std::function<bool()>& should_stop) {
  check_output(options.output);
  bool has_events = false;
  write_output(
      options.output,
      [&](File file) { has_events = record_into(std::move(file), options, source, should_stop); },
      Appears::at_once);
  return has_events;
}

input::Segment wait_for_segment(const input::Wanted& wanted, model::Problems& problems) {
  for (input::Arrivals arrivals(wanted, problems); stop_signal() == 0;
       sleep_ns(arrivals.nap_ns())) {
    if (const auto segment = arrivals.take_next()) return *segment;
  }
  throw Error("stopped before the application started; nothing was recorded");
}

int record_process(Options& options, model::Problems& problems) {
  const input::Segment segment = options.waits ? wait_for_segment(options.wanted, problems)
                                               : input::choose_segment(options.wanted, problems);
  const auto source = options.kernel.add_to(input::open_live(segment.path, problems));
  if (!record(options, *source, [] { return stop_signal() != 0; }))
    warn_of_no_events(source->info());
  return kSuccess;
}

/// Waits for as long as the command, or a process that it left behind, may yet create one.
std::optional<input::Segment> next_segment_of(Child& child, const Options& options) {
  const std::uint64_t start_ns = system_ns();
  for (bool has_said = options.is_quiet;; sleep_ns(child.nap_ns())) {
    const bool had_exited = child.has_exited();
    const bool was_daemon = had_exited && child.has_left_processes();
    if (auto segment = child.take_segment()) return segment;
    if (!had_exited) continue;
    const bool is_late = options.duration_ns != 0 && system_ns() - start_ns >= options.duration_ns;
    if (!was_daemon || is_late || stop_signal() != 0) return std::nullopt;
    if (!std::exchange(has_said, true))
      say("the command left a process in the background; waiting for that to trace");
  }
}

void complain_of_event_list(const std::string& list, const input::Segment& segment,
                            const model::TraceInfo& info) {
  if (list.empty()) return;
  if (!segment.tells_its_start()) return say("-e does not reach SPDK; give the command its own -e");
  for (const std::string& complaint :
       filter::EventList(list, info.tracepoints).complaints(info.tracepoints))
    say("-e: " + complaint);
}

void record_child(Options& options, Child& child, model::Problems& problems) {
  std::optional<input::Segment> segment = next_segment_of(child, options);
  if (!segment) {
    throw Error(fmt::format(
        "{} created no segment in {}, so nothing was recorded; {}", options.command[0],
        segment_directory(),
        child.stranger().empty()
            ? "is it linked with shmtrace or SPDK, and did its tracer start?"
            : "if " + child.stranger() + " is its own, record that with --wait and -s"));
  }
  const std::uint64_t start_ns = system_ns();
  while (segment) {
    const auto source = options.kernel.add_to(input::open_live(segment->path, problems));
    // After a signal the command's shutdown is recorded too. A daemon outlives the command.
    const bool has_events =
        record(options, *source, [&] { return child.has_exited() && stop_signal() != 0; });
    const bool is_late = options.duration_ns != 0 && system_ns() - start_ns >= options.duration_ns;
    // A process that starts its tracer and then turns into a daemon leaves its events to the next.
    const bool goes_on = !has_events && !is_late && !is_written_in_place(options.output);
    const input::Segment recorded =
        *std::exchange(segment, goes_on ? next_segment_of(child, options) : std::nullopt);
    if (segment) {
      unlink(options.output.c_str());  // Or it would take the place of the earlier run's file.
      continue;
    }
    if (!has_events) warn_of_no_events(source->info());
    complain_of_event_list(options.event_list, recorded, source->info());
  }
}

int record_command(Options& options, model::Problems& problems) {
  const auto would_mix = [&](int fd) {
    return is_written_to(options.output, fd) && !is_written_to("/dev/null", fd);
  };
  if (would_mix(STDERR_FILENO)) {
    throw UsageError(
        "the command's messages would end up in the recording; keep standard error apart from "
        "standard output, or name a file");
  }
  Child child(options.command, {options.event_list, would_mix(STDOUT_FILENO)});
  int status = kSuccess;
  try {
    record_child(options, child, problems);
  } catch (const Error& error) {
    say(error.what());
    status = kFailure;
  }
  const int child_status = child.wait();
  const bool has_left_processes = child.has_left_processes();
  while (const auto other = child.take_segment()) {
    say("the command also wrote " + other->path +
        ", which is not in the recording; save it with `shmtrace snapshot -f`");
  }
  if (has_left_processes) {
    say("the command left a process running, whose later events are not in the recording; record "
        "it with -s NAME");
  }
  return child_status != kSuccess ? child_status : status;
}

int run(std::vector<std::string> words, model::Problems& problems) {
  std::optional<Options> options = parse_options(std::move(words));
  if (!options) return kSuccess;
  check_output(options->output);  // Before waiting, or running a command in vain.
  catch_stop_signals();
  options->kernel.prepare(problems);
  return options->command.empty() ? record_process(*options, problems)
                                  : record_command(*options, problems);
}

}  // namespace
}  // namespace shmtrace::app

int main(int argc, char** argv) {
  return shmtrace::app::run_program("shmtrace_record", argc, argv, shmtrace::app::run);
}
