#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

namespace shmtrace::tracefs {

/// The kernel's events carry a task's id alone. This knows the names.
class TaskNames {
 public:
  TaskNames(std::string tracefs, std::string proc);

  /// From an event that names the task, and so is right about its own time.
  void learn(std::uint32_t task, std::string_view name) { names_[task] = name; }
  /// "<...>" if nothing knows it. Valid until the next call.
  [[nodiscard]] const std::string& of(std::uint32_t task);
  /// Call it about once a second, so that a task which renames itself is noticed.
  void age();

 private:
  [[nodiscard]] std::string look_up(std::uint32_t task) const;

  std::string tracefs_;
  std::string proc_;  ///< Empty if its ids are not the kernel's, as in a container.
  std::unordered_map<std::uint32_t, std::string> names_;
};

}  // namespace shmtrace::tracefs
