#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/kernel_flags.hpp"
#include "read/input/discovery.hpp"

namespace shmtrace::app {

struct Options {
  input::Wanted wanted;
  std::string output;
  std::string event_list;
  std::uint64_t duration_ns = 0;
  std::uint64_t max_bytes = 0;
  bool is_quiet = false;
  bool waits = false;
  bool wants_all = false;
  std::vector<std::string> command;
  KernelFlags kernel;
};

/// Nothing if help was asked for. Throws UsageError.
[[nodiscard]] std::optional<Options> parse_options(std::vector<std::string> words);

}  // namespace shmtrace::app
