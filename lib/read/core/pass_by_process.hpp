#pragma once

#include "read/core/pass.hpp"

namespace shmtrace::core {

/// Reads each process of a set alone, and several at once. That spares the merge, keeps one
/// process's objects in the cache, and uses every thread.
class PassByProcess {
 public:
  /// For a reader that has given nothing yet. Returns false, having changed nothing, if the
  /// processes are linked, or if the query or an analysis needs them in one order.
  [[nodiscard]] static bool run(Reader& reader, const std::vector<Analysis*>& analyses);

 private:
  struct Part;
  static void read(const Reader& whole, Part& part);
};

}  // namespace shmtrace::core
