#include "support/process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ostream>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/strings.hpp"

namespace shmtrace::test {

std::vector<std::string> Result::lines() const {
  const std::vector<std::string_view> parts = split(out, '\n');
  return {parts.begin(), parts.end() - (parts.back().empty() ? 1 : 0)};
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  constexpr std::size_t kMost = 2000;
  return stream << "status " << result.status << "\nout: " << result.out.substr(0, kMost)
                << "\nerr: " << result.err.substr(0, kMost);
}

bool wait_until(const std::function<bool()>& condition) {
  const std::uint64_t deadline = system_ns() + 60 * kNsPerSecond;
  for (; !condition(); sleep_ns(1'000'000)) {
    if (system_ns() > deadline) return false;
  }
  return true;
}

Process::Process(const std::function<int()>& body) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot create a pipe");
  const Descriptor reading(ends[0]);
  input_.emplace(Descriptor(ends[1]), "a child's input");
  static_cast<void>(std::fflush(nullptr));
  pid_ = fork();
  if (pid_ < 0) throw system_error("cannot fork");
  if (pid_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  input_.reset();
  dup2(reading.get(), STDIN_FILENO);
  dup2(out_.fd(), STDOUT_FILENO);
  dup2(err_.fd(), STDERR_FILENO);
  const int status = [&]() noexcept { return body(); }();
  static_cast<void>(std::fflush(nullptr));
  _exit(status);
}

Process::Process(const Command& command, const std::vector<std::string>& environment)
    : Process([&] {
        for (const std::string& item : environment) putenv(const_cast<char*>(item.c_str()));
        std::vector<char*> words;
        for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
        words.push_back(nullptr);
        execvp(words[0], words.data());
        std::perror(words[0]);
        return 127;
      }) {}

Process::~Process() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::string Process::out() const { return out_.read_string(0, out_.size()); }
std::string Process::err() const { return err_.read_string(0, err_.size()); }

bool Process::prints(const std::string& text) const {
  return wait_until([&] { return (out() + err()).find(text) != std::string::npos; });
}

void Process::send(const std::string& input) const {
  if (input_) input_->write(input);
}

void Process::signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

void Process::pause() const {
  signal(SIGSTOP);
  siginfo_t details{};
  waitid(P_PID, static_cast<id_t>(pid_), &details, WSTOPPED | WEXITED | WNOWAIT);
}

Result Process::wait() {
  if (pid_ == 0) throw Error("the child has been waited for already");
  input_.reset();
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  pid_ = 0;
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), out(), err()};
}

Result Process::stop(int signal_number) {
  signal(signal_number);
  return wait();
}

Result run(const Command& command, const std::vector<std::string>& environment) {
  return Process(command, environment).wait();
}

Result shell(const std::string& script) {
  return run({"bash", "-o", "pipefail", "-c", script},
             {"PATH=" SHMTRACE_BUILD_DIR "/bin:" + environment("PATH").value_or("")});
}

}  // namespace shmtrace::test
