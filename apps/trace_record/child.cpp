#include "trace_record/child.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <random>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "common/program.hpp"

namespace shmtrace::app {

Child::Child(const std::vector<std::string>& command, const std::string& event_list)
    : token_(std::uint64_t{std::random_device()()} << 32 | static_cast<std::uint32_t>(getpid())) {
  setenv("SHMTRACE_LAUNCH_TOKEN", std::to_string(token_).c_str(), 1);
  if (!event_list.empty()) setenv("SHMTRACE_ENABLE", event_list.c_str(), 1);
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
  const int error =
      posix_spawnp(&pid_, arguments[0], nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw system_error("cannot run " + command[0], error);
}

std::vector<input::Segment> Child::segments() const {
  std::vector<input::Segment> found = input::find_segments();
  std::erase_if(found, [&](const input::Segment& each) { return each.launch_token != token_; });
  return found;
}

bool Child::has_exited() {
  if (status_) return true;
  if (stop_signal() != 0 && !is_stop_from_terminal() && !std::exchange(has_been_signalled_, true)) {
    kill(pid_, stop_signal());
  }
  int status = 0;
  const pid_t result = waitpid(pid_, &status, WNOHANG);
  if (result == pid_) status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  if (result < 0 && errno == ECHILD) status_ = kFailure;
  return status_.has_value();
}

int Child::wait() {
  while (!has_exited()) sleep_ns(2'000'000);
  return status_.value_or(kFailure);
}

}  // namespace shmtrace::app
