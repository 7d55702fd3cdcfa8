#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "read/input/arrivals.hpp"

namespace shmtrace::app {

/// The command after `--`, and its descendants. Our segments carry a token from its environment, so
/// they are found through wrappers such as sh -c or taskset, and in other process id namespaces.
/// SPDK's are known by who has them mapped.
class Child {
 public:
  struct Options {
    std::string event_list;  ///< Unless empty, it overrides what the command enables.
    bool prints_to_stderr = false;
  };
  /// Throws Error.
  Child(const std::vector<std::string>& command, const Options& options);

  /// Its oldest segment that no earlier call gave.
  [[nodiscard]] std::optional<input::Segment> take_segment();
  [[nodiscard]] std::uint64_t nap_ns() const noexcept { return arrivals_.nap_ns(); }
  /// An SPDK file that came meanwhile, and that none of its processes was seen to write.
  [[nodiscard]] const std::string& stranger() const noexcept { return stranger_; }

  /// Also passes on a signal that asked us to stop, unless the terminal has sent it to both.
  [[nodiscard]] bool has_exited();
  /// Whether it has exited and left a process running, as a daemon does.
  [[nodiscard]] bool has_left_processes();
  /// Its exit status, as a shell gives it.
  [[nodiscard]] int wait();

 private:
  /// Returns false if that run has been looked at before.
  bool judge(const input::Segment& segment);
  [[nodiscard]] bool has_written(const input::Segment& segment);

  std::uint64_t token_;
  model::Problems unheard_;  ///< Other programs' segments are none of our business.
  input::Arrivals arrivals_{{}, unheard_};
  std::set<std::pair<std::uint64_t, std::uint64_t>> judged_;
  std::string stranger_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  bool has_descendants_ = true;
  bool has_been_signalled_ = false;
};

}  // namespace shmtrace::app
