// The deepest stack that a stack tracer has seen, ours or the kernel's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/record.hpp"

namespace shmtrace::model {

struct Frame {
  std::uint64_t depth = 0;  ///< Its bytes and those of all its callers.
  std::uint64_t size = 0;
  std::string function = {};  ///< Not escaped. Without a name, its module and offset.
  std::uint64_t offset = 0;
  std::uint64_t function_size = 0;  ///< 0 if the function has no name.
  std::string module = {};
  std::uint64_t stands_for = 1;  ///< How many frames; 0 for itself and unknown callers.
};

struct StackUse {
  std::optional<Thread> thread = {};  ///< Nothing for the kernel, which keeps one for all tasks.
  std::uint64_t limit = 0;            ///< The most that the stack can hold; 0 if not known.
  std::optional<std::uint64_t> tsc = {};
  std::vector<Frame> frames = {};  ///< Innermost first.

  [[nodiscard]] std::uint64_t bytes() const noexcept {
    return frames.empty() ? 0 : frames[0].depth;
  }
};

struct Stacks {
  bool is_on = false;
  std::vector<StackUse> threads = {};  ///< Deepest first.
  std::uint64_t threads_not_shown = 0;
};

}  // namespace shmtrace::model
