#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "trace_record/supply.hpp"

namespace shmtrace::app {

/// The command after `--`, and its descendants. Our segments carry a token from its environment, so
/// they are found through wrappers such as sh -c or taskset, and in other process id namespaces.
/// SPDK's are known by who has them mapped.
class Child : public Supply {
 public:
  struct Options {
    std::string event_list;  ///< Unless empty, it overrides what the command enables.
    bool prints_to_stderr = false;
    bool is_quiet = false;
    std::uint64_t longest_wait_ns = 0;  ///< For a daemon to start tracing; 0 for no limit.
  };
  /// Throws Error.
  Child(const std::vector<std::string>& command, Options options);

  [[nodiscard]] std::vector<input::Segment> take(Look look) override;
  [[nodiscard]] std::uint64_t nap_ns() const override { return newcomers_.nap_ns(); }
  /// After a signal, its shutdown is recorded too.
  [[nodiscard]] bool is_stopped() override;
  [[nodiscard]] bool may_give_more(bool has_events) override;

  /// An SPDK file that came meanwhile, and that none of its processes was seen to write.
  [[nodiscard]] const std::string& stranger() const noexcept { return stranger_; }

  /// Also passes on a signal that asked us to stop, unless the terminal has sent it to both.
  [[nodiscard]] bool has_exited();
  /// Whether it has exited and left a process running, as a daemon does.
  [[nodiscard]] bool has_left_processes();
  /// Its exit status, as a shell gives it.
  [[nodiscard]] int wait();

 private:
  [[nodiscard]] bool has_written(const input::Segment& segment);

  Options options_;
  std::uint64_t start_ns_;
  std::uint64_t token_;
  model::Problems unheard_;  ///< Other programs' segments are none of our business.
  input::Newcomers newcomers_{{}, unheard_};
  std::string stranger_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  bool has_descendants_ = true;
  bool has_been_signalled_ = false;
  bool has_told_of_daemon_ = false;
  std::uint64_t asked_ns_ = 0;  ///< When may_give_more() last was.
  std::uint64_t patient_until_ns_ = 0;
  std::set<std::uint64_t> traceable_;  ///< Process ids.
};

}  // namespace shmtrace::app
