#include "trace_record/child.hpp"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <random>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "common/program.hpp"
#include "trace_record/descendants.hpp"

namespace shmtrace::app {

Child::Child(const std::vector<std::string>& command, Options options)
    : options_(std::move(options)),
      start_ns_(system_ns()),
      token_(std::uint64_t{std::random_device()()} << 32 | static_cast<std::uint32_t>(getpid())) {
  static_cast<void>(newcomers_.take(Look::now));
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // So that a daemon stays our descendant.
  setenv("SHMTRACE_LAUNCH_TOKEN", std::to_string(token_).c_str(), 1);
  if (!options_.event_list.empty()) setenv("SHMTRACE_ENABLE", options_.event_list.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  // Signals that we ignore would stay ignored across exec.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (options_.prints_to_stderr)
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error =
      posix_spawnp(&pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw system_error("cannot run " + command[0], error);
}

bool Child::has_written(const input::Segment& segment) {
  if (segment.tells_its_start()) return segment.launch_token == token_;
  if (is_used_by_descendant(segment.path)) return true;
  // One that came and went between two looks leaves nothing to tell its writer by.
  const std::optional<input::Segment> now = input::examine_segment(segment.path);
  if (now && now->is_live == false) return true;
  stranger_ = segment.path;
  return false;
}

std::vector<input::Segment> Child::take(Look look) {
  std::vector<input::Segment> found = newcomers_.take(look);
  std::erase_if(found, [&](const input::Segment& each) { return !has_written(each); });
  return found;
}

bool Child::is_stopped() {
  if (!has_exited()) return false;
  if (stop_signal() != 0) return true;
  if (has_descendants_ && !options_.is_quiet && !std::exchange(has_told_of_daemon_, true))
    say("the command left a process in the background; waiting for that to trace and to end");
  return false;
}

bool Child::may_give_more(bool has_events) {
  // A process that has just been forked may yet execute a traced program.
  constexpr std::uint64_t kPatienceNs = 2 * kNsPerSecond;
  if (!has_exited()) return true;
  if (!has_descendants_) return false;
  const std::uint64_t now_ns = system_ns();
  if (!has_events)
    return options_.longest_wait_ns == 0 || now_ns - start_ns_ < options_.longest_wait_ns;
  const bool was_busy = now_ns - std::exchange(asked_ns_, now_ns) > kPatienceNs / 2;
  // A helper that cannot trace, such as an agent, must not hold the recorder for good.
  if (was_busy || (now_ns >= patient_until_ns_ && has_traceable_descendant(traceable_)))
    patient_until_ns_ = now_ns + kPatienceNs;
  return now_ns < patient_until_ns_;
}

bool Child::has_exited() {
  if (!status_ && stop_signal() != 0 && !is_stop_from_terminal() &&
      !std::exchange(has_been_signalled_, true)) {
    kill(pid_, stop_signal());
  }
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended == pid_ && !status_)
      status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  has_descendants_ = ended == 0;
  if (!has_descendants_ && !status_) status_ = kFailure;
  return status_.has_value();
}

bool Child::has_left_processes() { return has_exited() && has_descendants_; }

int Child::wait() {
  while (!has_exited()) sleep_ns(2'000'000);
  return status_.value_or(kFailure);
}

}  // namespace shmtrace::app
