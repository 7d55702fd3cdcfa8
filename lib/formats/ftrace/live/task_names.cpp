#include "formats/ftrace/live/task_names.hpp"

#include <filesystem>

#include "base/strings.hpp"
#include "formats/ftrace/live/instance.hpp"

namespace shmtrace::tracefs {

TaskNames::TaskNames(std::string tracefs, std::string proc)
    : tracefs_(std::move(tracefs)), proc_(std::move(proc)) {
  constexpr std::string_view kFirstNamespace = "pid:[4026531836]";  // Fixed by the kernel.
  std::error_code ignored;
  if (std::filesystem::read_symlink(proc_ + "/self/ns/pid", ignored) != kFirstNamespace) {
    proc_.clear();
  }
}

std::string TaskNames::look_up(std::uint32_t task) const {
  const std::string id = std::to_string(task);
  if (std::string name = proc_.empty() ? "" : read_text(proc_ + "/" + id + "/comm");
      name.ends_with('\n')) {
    name.pop_back();
    return name;
  }
  const std::string saved = read_text(tracefs_ + "/saved_cmdlines");
  for (const std::string_view line : split(saved, '\n')) {
    if (line.starts_with(id + " ")) return std::string(line.substr(id.size() + 1));
  }
  return "<...>";
}

const std::string& TaskNames::of(std::uint32_t task) {
  static const std::string idle = "<idle>";
  if (task == 0) return idle;
  const auto [entry, is_new] = names_.try_emplace(task);
  if (is_new) entry->second = look_up(task);
  return entry->second;
}

void TaskNames::age() {
  constexpr std::size_t kMost = 1 << 16;
  if (!proc_.empty() || names_.size() > kMost) names_.clear();
}

}  // namespace shmtrace::tracefs
