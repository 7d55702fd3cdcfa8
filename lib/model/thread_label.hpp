#pragma once

#include <string>

#include "model/record.hpp"

namespace shmtrace::model {

/// What prose calls a thread within its process: "lcore 2", "lcore 128 (flusher)" or "cpu 3".
[[nodiscard]] inline std::string own_label_of(const Thread& thread) {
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

/// With its process in front, if there are several. Neither is escaped.
[[nodiscard]] inline std::string label_of(const Thread& thread) {
  return (thread.process_label.empty() ? "" : thread.process_label + " ") + own_label_of(thread);
}

}  // namespace shmtrace::model
