// Runs other programs.
#pragma once

#include <sys/types.h>

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace shmtrace::test {

using Command = std::vector<std::string>;

struct Result {
  int status = 0;  ///< 128 + the signal, if one ended it.
  std::string out;
  std::string err;

  [[nodiscard]] std::vector<std::string> lines() const;
};
std::ostream& operator<<(std::ostream& stream, const Result& result);

/// Polls until `condition` holds. Returns false after a minute, which only a fault should take.
[[nodiscard]] bool wait_until(const std::function<bool()>& condition);

/// A child that runs beside the test, and is killed if the test ends first.
class Process {
 public:
  /// `environment` has items like "NAME=value", on top of the test's own.
  explicit Process(const Command& command, const std::vector<std::string>& environment = {});
  /// Runs `body` in a forked child, which exits with what it returns.
  explicit Process(const std::function<int()>& body);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const noexcept { return pid_; }
  /// What it has printed so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  /// Waits for `text` on either stream.
  [[nodiscard]] bool prints(const std::string& text) const;

  void send(const std::string& input) const;
  void signal(int number) const;
  /// Sends SIGSTOP and waits until it has stopped.
  void pause() const;
  /// Closes its standard input and waits for its end.
  Result wait();
  Result stop(int signal_number);

 private:
  pid_t pid_ = 0;
  std::optional<File> input_;
  File out_ = File::temporary("a child's output");
  File err_ = File::temporary("a child's messages");
};

Result run(const Command& command, const std::vector<std::string>& environment = {});
/// Through `bash -o pipefail`, with the tools on the PATH.
Result shell(const std::string& script);

}  // namespace shmtrace::test
