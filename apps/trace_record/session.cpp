#include "trace_record/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "common/program.hpp"
#include "common/saving.hpp"
#include "common/summary.hpp"
#include "read/input/open.hpp"
#include "shared/filter/event_list.hpp"

namespace shmtrace::app {
namespace {

/// One line on a terminal, rewritten in place.
class ProgressLine {
 public:
  explicit ProgressLine(bool is_wanted) : is_shown_(is_wanted && isatty(STDERR_FILENO) != 0) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (is_shown_) print_error("\r\033[K");
  }

  void show(const std::deque<recording::Writer>& writers) const {
    if (!is_shown_) return;
    const model::Account total = total_of(writers);
    print_error(fmt::format("\r\033[K{} s, {} events, {} lost, {}\r",
                            (system_ns() - start_ns_) / kNsPerSecond, total.kept, total.lost,
                            format_size(writers.front().file_bytes())));
  }

 private:
  bool is_shown_;
  std::uint64_t start_ns_ = system_ns();
};

bool has_application_events(const recording::Writer& writer) {
  return std::ranges::any_of(writer.accounts().sorted(), [](const model::Account& each) {
    return each.thread.is_application() && each.written() != 0;
  });
}

}  // namespace

void Session::start_clock() { start_ns_ = start_ns_.value_or(system_ns()); }

bool Session::is_late() const {
  return options_.duration_ns != 0 && start_ns_ && system_ns() - *start_ns_ >= options_.duration_ns;
}

void Session::open(const input::Segment& segment) {
  if (processes_ == recording::kMaxProcesses) {
    has_failed_ = true;
    return problems_.warn(fmt::format(
        "a recording holds at most {} processes, so later ones are left out", processes_));
  }
  std::unique_ptr<model::LiveSource> source;
  try {
    source = input::open_live(segment, problems_);
  } catch (const Error& error) {
    if (supply_ == nullptr) throw;
    has_failed_ = true;
    return say(std::string(error.what()) + "; that process is not in the recording");
  }
  // A process that wrote nothing removes its segment when it ends.
  if (!source && supply_ == nullptr) throw system_error("cannot open " + segment.path, ENOENT);
  if (!source) return;
  ++processes_;
  if (!segment.tells_its_start()) unreached_by_event_list_ = segment.format->writer;
  opened_.push_back(supply_ != nullptr ? options_.kernel.add_to_one_of_many(std::move(source))
                                       : options_.kernel.add_to(std::move(source)));
}

void Session::open_new(Supply::Look look) {
  for (const input::Segment& segment : supply_->take(look)) open(segment);
}

bool Session::wait_for_first() {
  for (;; sleep_ns(supply_->nap_ns())) {
    // Asked before the look, so that a process that comes and goes between the two is found.
    const bool is_last = supply_->is_stopped() || is_late() || !supply_->may_give_more(false);
    open_new(Supply::Look::now);
    if (!opened_.empty() || is_last) return !opened_.empty();
  }
}

bool Session::is_over(capture::Recorder& recorder) {
  if (supply_ == nullptr) return stop_signal() != 0 || is_late() || !recorder.is_running();
  const bool is_stopped = supply_->is_stopped() || is_late();
  const bool is_idle = !recorder.is_running();
  if (is_idle && !has_events_)
    has_events_ = std::ranges::any_of(recorder.writers(), has_application_events);
  const bool is_spent = is_idle && !supply_->may_give_more(has_events_);
  open_new(is_stopped || is_spent ? Supply::Look::now : Supply::Look::if_due);
  for (; !opened_.empty(); opened_.pop_front()) recorder.add(std::move(opened_.front()));
  return is_stopped || (is_spent && !recorder.is_running());
}

void Session::warn_of_missing_events(const capture::Recorder& recorder) const {
  std::uint64_t lost = 0;
  std::uint64_t lost_in_kernel = 0;
  for (const recording::Writer& writer : recorder.writers()) {
    for (const std::string& note : writer.info().notes) problems_.warn(note);
    for (const model::Account& account : writer.accounts().sorted()) {
      if (account.thread.kind == model::ThreadKind::kernel) lost_in_kernel += account.lost;
      if (account.thread.is_application()) lost += account.lost;
    }
  }
  if (lost != 0) {
    say(
        fmt::format("{} events were lost, and the recording marks where; start it earlier, or give "
                    "the application larger rings",
                    lost));
  }
  if (lost_in_kernel != 0) {
    say(
        fmt::format("{} kernel events were lost, and the recording marks where; raise "
                    "--kernel-buffer, or choose fewer with --kernel=EVENTS",
                    lost_in_kernel));
  }
  if (std::ranges::none_of(recorder.writers(), has_application_events))
    warn_of_no_events(recorder.writers().back().info());
}

/// Of what names nothing in any of the processes.
void Session::complain_of_event_list(const capture::Recorder& recorder) const {
  if (options_.event_list.empty()) return;
  if (!unreached_by_event_list_.empty())
    return say("-e does not reach " + unreached_by_event_list_ + "; give the command its own -e");
  std::vector<catalog::Description> all;
  std::set<std::pair<std::string, std::string>> seen;
  for (const recording::Writer& writer : recorder.writers()) {
    for (const catalog::Description& each : writer.info().tracepoints) {
      if (seen.emplace(each.group, each.name).second) all.push_back(each);
    }
  }
  for (const std::string& complaint : filter::EventList(options_.event_list, all).complaints(all))
    say("-e: " + complaint);
}

void Session::record_into(File file) {
  const std::string& output = options_.output;
  // Not every file system can, and on a descriptor of the shell's the lock would outlive us.
  if (!is_written_in_place(output))
    static_cast<void>(try_lock_byte(file.fd(), recording::kRecorderLockByte));
  if (!options_.is_quiet) say("recording " + opened_.front()->info().path + " to " + output);
  capture::Recorder recorder(std::move(file), options_.max_bytes, std::move(opened_.front()));
  opened_.pop_front();
  start_clock();
  try {
    const ProgressLine progress(!options_.is_quiet);
    recorder.run({[&] { return is_over(recorder); }, [&] { progress.show(recorder.writers()); }});
  } catch (const Error& error) {
    throw Error(fmt::format("{}; {} keeps what was recorded before", error.what(),
                            output == "-" ? "the stream" : output));
  }
  if (!options_.is_quiet) print_error(summarise(recorder.writers(), output));
  warn_of_missing_events(recorder);
  complain_of_event_list(recorder);
}

int Session::record() {
  check_output(options_.output);
  write_output(
      options_.output, [&](File file) { record_into(std::move(file)); }, Appears::at_once);
  return has_failed_ ? kFailure : kSuccess;
}

}  // namespace shmtrace::app
