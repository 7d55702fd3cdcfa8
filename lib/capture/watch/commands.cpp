#include "capture/watch/commands.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace shmtrace::capture {
namespace {

/// `variables`, and those of this process that they do not replace.
std::vector<char*> environment_with(std::vector<std::string>& variables) {
  std::vector<char*> all;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view own = *each;
    const std::string_view name = own.substr(0, own.find('=') + 1);
    if (std::ranges::none_of(variables, [&](auto& given) { return given.starts_with(name); }))
      all.push_back(*each);
  }
  for (std::string& variable : variables) all.push_back(variable.data());
  all.push_back(nullptr);
  return all;
}

}  // namespace

Commands::Commands(std::string command, std::uint64_t timeout_ns,
                   std::function<void(const std::string&)> say)
    : command_(std::move(command)), timeout_ns_(timeout_ns), say_(std::move(say)) {
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // If it were ignored, no status would come.
}

Commands::~Commands() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  news_.notify_one();
  thread_.join();
}

void Commands::start(std::string subject, std::vector<std::string> variables) {
  ++unfinished_;
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back({std::move(subject), std::move(variables)});
  }
  if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
  news_.notify_one();
}

bool Commands::spawn(Run& run) const {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  sigset_t ignored;
  sigemptyset(&ignored);
  sigaddset(&ignored, SIGPIPE);
  sigaddset(&ignored, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &ignored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  std::array<std::string, 3> words = {"sh", "-c", command_};  // NOLINT(rules): the shell's flag.
  const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data()};
  const int error = posix_spawn(&run.pid, "/bin/sh", &actions, &attributes, arguments.data(),
                                environment_with(run.variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) say_(run.subject + ": cannot run the command: " + errno_text(error));
  run.deadline_ns = later_by(system_ns(), timeout_ns_);
  return error == 0;
}

bool Commands::reap(const Run& run, bool is_stopping) const {
  int status = 0;
  if (waitpid(run.pid, &status, WNOHANG) == 0) {
    if (!is_stopping && system_ns() < run.deadline_ns) return false;
    kill(-run.pid, SIGKILL);
    while (waitpid(run.pid, &status, 0) < 0 && errno == EINTR) continue;
    say_(
        fmt::format("{}: killed the command, which still ran {}", run.subject,
                    is_stopping ? "when watching ended" : "after " + format_duration(timeout_ns_)));
  } else if (WIFSIGNALED(status)) {
    say_(fmt::format("{}: the command was ended by signal {}", run.subject, WTERMSIG(status)));
  } else if (WEXITSTATUS(status) != 0) {
    say_(fmt::format("{}: the command ended with status {}", run.subject, WEXITSTATUS(status)));
  }
  return true;
}

void Commands::work() {
  constexpr std::size_t kMostAtOnce = 8;
  constexpr std::chrono::milliseconds kBetweenLooks(10);
  std::vector<Run> running;
  for (bool is_stopping = false; !is_stopping;) {
    std::optional<Run> next;
    {
      std::unique_lock lock(mutex_);
      const auto has_work = [&] {
        return is_stopping_ || (!waiting_.empty() && running.size() < kMostAtOnce);
      };
      if (running.empty()) news_.wait(lock, has_work);
      if (news_.wait_for(lock, kBetweenLooks, has_work) && !is_stopping_) {
        next = std::move(waiting_.front());
        waiting_.pop_front();
      }
      is_stopping = is_stopping_;
    }
    if (next && spawn(*next)) {
      running.push_back(std::move(*next));
    } else if (next) {
      --unfinished_;
    }
    unfinished_ -= std::erase_if(running, [&](const Run& run) { return reap(run, is_stopping); });
  }
  for (const Run& run : waiting_) say_(run.subject + ": watching ended before the command ran");
}

}  // namespace shmtrace::capture
