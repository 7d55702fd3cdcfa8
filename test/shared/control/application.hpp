// A running steered_application, and what its trace shows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/sandbox.hpp"

namespace shmtrace::test {

using Lines = std::vector<std::string>;

/// A dump with one short line for each event: "TICK 3", "IO_DONE", "MARK text", "CHANGE off".
[[nodiscard]] Lines history(Command flags = {});
/// The argument of each TICK in a dump.
[[nodiscard]] std::vector<int> ticks(Command flags = {});

class WithApplication : public Sandbox {
 protected:
  void start(const std::string& enabled);
  /// Waits until the application has obeyed these commands, which semicolons separate.
  void ask(const std::string& commands);
  /// Runs `shmtrace`, and expects it to succeed.
  static void steer(const Command& words);

  [[nodiscard]] Process& application() { return *application_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::optional<Process> application_;
  std::string path_;
  int asked_ = 0;
};

}  // namespace shmtrace::test
