// Turns the caller's options and the environment into a Config.
#pragma once

#include <string>
#include <vector>

#include "writer/runtime/process.hpp"

namespace shmtrace::runtime {

inline constexpr std::uint32_t kDefaultMaxOwners = 4096;

struct Resolved {
  Config config;
  std::string enable_list;
  int keep_dead;                      ///< Negative: all.
  std::vector<std::string> warnings;  ///< For the start-up notice.
};

/// `size` is the structure's size in the caller's headers. Throws Error.
[[nodiscard]] Resolved resolve(const shmtrace_options* options, std::size_t size);

}  // namespace shmtrace::runtime
