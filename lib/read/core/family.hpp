// --id: one object with its ancestors and descendants.
#pragma once

#include <string>
#include <unordered_set>

#include "read/core/selection.hpp"

namespace shmtrace::core {

class Family {
 public:
  /// `text` is an id (r2128) or a handle (r@8168586). Throws UsageError.
  explicit Family(const std::string& text);

  /// Reads the trace up to the object, since its ancestors begin before it. Throws Error if the
  /// trace has no such object.
  void find_ancestors(model::Source& source, const Selection& selection);

  /// Takes every event, in order.
  [[nodiscard]] bool includes(const model::Event& event, const model::Schema& schema);

  /// Whether it begins the object itself.
  [[nodiscard]] bool is_wanted(const model::Event& begin, const model::Schema& schema) const;

 private:
  std::string text_;
  bool is_handle_;
  std::uint64_t value_ = 0;
  std::unordered_set<std::uint64_t> ancestors_;
  std::unordered_set<std::uint64_t> descendants_;  ///< With the object itself.
};

}  // namespace shmtrace::core
