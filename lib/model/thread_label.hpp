#pragma once

#include <string>

#include "model/record.hpp"

namespace shmtrace::model {

/// What prose calls a thread: "lcore 2", "lcore 128 (flusher)" or "cpu 3". It is not escaped.
[[nodiscard]] inline std::string label_of(const Thread& thread) {
  const std::string number = std::to_string(thread.lcore);
  switch (thread.kind) {
    case ThreadKind::lcore:
      return "lcore " + number;
    case ThreadKind::named:
      return "lcore " + number + " (" + thread.name + ")";
    case ThreadKind::kernel:
      return "cpu " + number + (thread.tid != 0 ? " (tid " + std::to_string(thread.tid) + ")" : "");
    case ThreadKind::unknown:
      return "other threads";
    default:
      return thread.kind == ThreadKind::marks ? "marks" : "changes";
  }
}

}  // namespace shmtrace::model
