// shmtrace_record: drains segments into a recording.
#include <fmt/format.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "common/program.hpp"
#include "common/saving.hpp"
#include "trace_record/child.hpp"
#include "trace_record/session.hpp"

namespace shmtrace::app {
namespace {

/// Every process that matches, until the user stops it.
class Namesakes : public Supply {
 public:
  Namesakes(const input::Wanted& wanted, model::Problems& problems)
      : newcomers_(wanted, problems) {}

  std::vector<input::Segment> take(Look look) override { return newcomers_.take(look); }
  [[nodiscard]] std::uint64_t nap_ns() const override { return newcomers_.nap_ns(); }
  bool is_stopped() override { return stop_signal() != 0; }
  bool may_give_more(bool /*has_events*/) override { return true; }

 private:
  input::Newcomers newcomers_;
};

constexpr const char* kStoppedEarly =
    "stopped before the application started; nothing was recorded";

input::Segment wait_for_segment(const input::Wanted& wanted, model::Problems& problems) {
  for (input::Arrivals arrivals(wanted, problems); stop_signal() == 0;
       sleep_ns(arrivals.nap_ns())) {
    if (const auto segment = arrivals.take_next()) return *segment;
  }
  throw Error(kStoppedEarly);
}

int record_process(Options& options, model::Problems& problems) {
  Session session(options, problems, nullptr);
  session.open(options.waits ? wait_for_segment(options.wanted, problems)
                             : input::choose_segment(options.wanted, problems));
  return session.record();
}

int record_all(Options& options, model::Problems& problems) {
  allow_many_files();
  Namesakes namesakes(options.wanted, problems);
  Session session(options, problems, &namesakes);
  if (!options.waits) session.start_clock();
  if (!options.is_quiet) say("recording every such process, later ones too, until SIGINT or -t");
  if (!session.wait_for_first()) throw Error(kStoppedEarly);
  return session.record();
}

int record_child(Options& options, Child& child, model::Problems& problems) {
  allow_many_files();  // Only now, since the command would inherit it.
  Session session(options, problems, &child);
  if (session.wait_for_first()) return session.record();
  throw Error(
      fmt::format("{} created no segment in {}, so nothing was recorded; {}", options.command[0],
                  segment_directory(),
                  child.stranger().empty()
                      ? "is it linked with shmtrace or SPDK, and did its tracer start?"
                      : "if " + child.stranger() + " is its own, record that with --wait and -s"));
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
  Child child(options.command, {options.event_list, would_mix(STDOUT_FILENO), options.is_quiet,
                                options.duration_ns});
  int status = kSuccess;
  try {
    status = record_child(options, child, problems);
  } catch (const Error& error) {
    say(error.what());
    status = kFailure;
  }
  const int child_status = child.wait();
  const bool has_left_processes = child.has_left_processes();
  for (const input::Segment& other : child.take(Supply::Look::now)) {
    say("the command also wrote " + other.path +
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
  if (!options->command.empty()) return record_command(*options, problems);
  return options->wants_all ? record_all(*options, problems) : record_process(*options, problems);
}

}  // namespace
}  // namespace shmtrace::app

int main(int argc, char** argv) {
  return shmtrace::app::run_program("shmtrace_record", argc, argv, shmtrace::app::run);
}
