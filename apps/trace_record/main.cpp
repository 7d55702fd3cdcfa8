// shmtrace_record: drains a segment into a recording.
#include <fmt/core.h>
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

void warn_of_missing_events(const recording::Writer& writer, const model::TraceInfo& info) {
  model::Account own;
  std::uint64_t lost_in_kernel = 0;
  for (const model::Account& account : writer.accounts().sorted()) {
    if (account.thread.kind == model::ThreadKind::kernel) lost_in_kernel += account.lost;
    if (!account.thread.is_application()) continue;
    own.kept += account.kept + account.cleared;
    own.lost += account.lost;
  }
  if (own.written() == 0) warn_of_no_events(info);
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
}

void record_into(File file, const Options& options, model::LiveSource& source,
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
    throw Error(fmt::format("{}; {} keeps what was recorded before", error.what(), options.output));
  }
  if (!options.is_quiet) print_error(summarise(writer, options.output));
  for (const std::string& note : source.info().notes) source.problems().warn(note);
  warn_of_missing_events(writer, source.info());
}

void record(const Options& options, model::LiveSource& source,
            const std::function<bool()>& should_stop) {
  check_output(options.output);
  const auto fill = [&](File file) { record_into(std::move(file), options, source, should_stop); };
  write_output(options.output, fill, Appears::at_once);
}

int record_process(Options& options, model::Problems& problems) {
  const std::optional<input::Segment> segment =
      options.waits ? wait_for_segment(options.wanted, system_ns(CLOCK_REALTIME))
                    : input::choose_segment(options.wanted, problems);
  if (!segment) throw Error("stopped before the application started; nothing was recorded");
  const auto source = options.kernel.add_to(input::open_live(segment->path, problems));
  record(options, *source, [] { return stop_signal() != 0; });
  return kSuccess;
}

std::optional<input::Segment> first_segment_of(Child& child) {
  for (;; sleep_ns(500'000)) {
    const bool was_over = child.has_exited();
    const std::vector<input::Segment> found = child.segments();
    if (!found.empty()) return found.front();
    if (was_over) return std::nullopt;
  }
}

void record_child(Options& options, Child& child, const input::Segment& segment,
                  model::Problems& problems) {
  const auto source = options.kernel.add_to(input::open_live(segment.path, problems));
  // After a signal the command's shutdown is recorded too. A daemon outlives the command.
  record(options, *source, [&] { return child.has_exited() && stop_signal() != 0; });
  if (options.event_list.empty()) return;
  const auto& known = source->info().tracepoints;
  for (const std::string& complaint :
       filter::EventList(options.event_list, known).complaints(known))
    say("-e: " + complaint);
}

int record_command(Options& options, model::Problems& problems) {
  Child child(options.command, options.event_list);
  std::optional<input::Segment> segment;
  int status = kSuccess;
  try {
    segment = first_segment_of(child);
    if (!segment) {
      throw Error(
          fmt::format("{} created no segment in {}, so nothing was recorded; is it linked with "
                      "shmtrace, and did its tracer start?",
                      options.command[0], segment_directory()));
    }
    record_child(options, child, *segment, problems);
  } catch (const Error& error) {
    say(error.what());
    status = kFailure;
  }
  const int child_status = child.wait();
  for (const input::Segment& other : child.segments()) {
    if (segment && other.started_wall_ns == segment->started_wall_ns && other.pid == segment->pid)
      continue;
    say("the command also wrote " + other.path +
        ", which is not in the recording; save it with `shmtrace snapshot -f`");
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
