#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "read/input/discovery.hpp"

namespace shmtrace::app {

/// The command after `--`. Its segments carry a token from its environment, so they are found
/// through wrappers such as sh -c or taskset, and in other process id namespaces.
class Child {
 public:
  /// `event_list`, unless empty, overrides what the command enables. Throws Error.
  Child(const std::vector<std::string>& command, const std::string& event_list);

  /// Its segments so far, oldest first.
  [[nodiscard]] std::vector<input::Segment> segments() const;

  /// Also passes on a signal that asked us to stop, unless the terminal has sent it to both.
  [[nodiscard]] bool has_exited();
  /// Its exit status, as a shell gives it.
  [[nodiscard]] int wait();

 private:
  std::uint64_t token_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  bool has_been_signalled_ = false;
};

}  // namespace shmtrace::app
