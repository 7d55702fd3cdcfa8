// One object with its ancestors and descendants, and what those waited for.
#pragma once

#include <unordered_set>

#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::core {

/// Knows the ancestors beforehand, and learns the descendants as they begin.
class Family {
 public:
  explicit Family(const ObjectKey& key) : key_(key) {}

  /// Reads the trace up to the object, since its ancestors begin before it. Throws Error if the
  /// trace has no such object.
  void find_ancestors(const TraceSet& traces, const Query& query);

  /// Takes every event, in order.
  [[nodiscard]] bool includes(const model::Event& event, const model::Schema& schema);

 private:
  ObjectKey key_;
  std::unordered_set<std::uint64_t> ancestors_;
  std::unordered_set<std::uint64_t> awaited_;
  std::unordered_set<std::uint64_t> descendants_;  ///< With the object itself.
};

}  // namespace shmtrace::core
