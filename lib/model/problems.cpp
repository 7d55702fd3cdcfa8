#include "model/problems.hpp"

#include <mutex>

namespace shmtrace::model {

void Problems::warn(const std::string& text) {
  constexpr std::size_t kMost = 40;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (seen_.size() >= kMost || !seen_.insert(text).second || !sink_) return;
  sink_(text);
  if (seen_.size() == kMost) sink_("further warnings are not shown");
}

void Problems::damage(const std::string& text) {
  is_damaged_ = true;
  warn(text);
}

}  // namespace shmtrace::model
