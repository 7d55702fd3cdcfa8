#pragma once

#include <atomic>
#include <functional>
#include <set>
#include <string>

namespace shmtrace::model {

/// Collects what goes wrong while a trace is read but does not stop the reading.
class Problems {
 public:
  using Sink = std::function<void(const std::string&)>;
  explicit Problems(Sink sink = {}) : sink_(std::move(sink)) {}

  /// Each text is passed on once, since a trace may be read in several passes. Any thread may call.
  void warn(const std::string& text);
  /// Part of the input could not be read. Commands then end with status 3.
  void damage(const std::string& text);

  [[nodiscard]] bool is_damaged() const noexcept { return is_damaged_; }
  [[nodiscard]] const std::set<std::string>& messages() const noexcept { return seen_; }

 private:
  Sink sink_;
  std::set<std::string> seen_;
  std::atomic<bool> is_damaged_ = false;
};

}  // namespace shmtrace::model
