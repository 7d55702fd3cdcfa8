// Runs a shell command for each incident, beside the reading.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace shmtrace::capture {

/// The command's text never changes: details reach it only through its environment. Each run has a
/// process group of its own, reads nothing, and prints to standard error.
class Commands {
 public:
  /// `say` is called on another thread.
  Commands(std::string command, std::uint64_t timeout_ns,
           std::function<void(const std::string&)> say);
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;
  /// Kills those that still run.
  ~Commands();

  /// It never waits. `variables` are like "NAME=value", and messages call the run `subject`.
  void start(std::string subject, std::vector<std::string> variables);
  [[nodiscard]] std::size_t unfinished() const noexcept { return unfinished_; }

 private:
  struct Run {
    std::string subject;
    std::vector<std::string> variables;
    pid_t pid = 0;
    std::uint64_t deadline_ns = 0;
  };

  void work();
  [[nodiscard]] bool spawn(Run& run) const;
  /// Returns whether it is over.
  [[nodiscard]] bool reap(const Run& run, bool is_stopping) const;

  std::string command_;
  std::uint64_t timeout_ns_;
  std::function<void(const std::string&)> say_;
  std::mutex mutex_;
  std::condition_variable news_;
  std::deque<Run> waiting_;
  bool is_stopping_ = false;
  std::atomic<std::size_t> unfinished_ = 0;
  std::thread thread_;  ///< From the first run on, so that it inherits the reader's cores.
};

}  // namespace shmtrace::capture
