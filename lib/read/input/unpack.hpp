// Input as people send it: compressed, in a tar file, or on standard input.
#pragma once

#include <string>

#include "base/file.hpp"

namespace shmtrace::input {

/// $SHMTRACE_MAX_UNPACKED overrides it.
inline constexpr std::uint64_t kDefaultMaxUnpacked = std::uint64_t{16} << 30;

struct Unpacked {
  File file;
  std::string damage = {};  ///< Why the file may not be its whole content, if so.
};

/// Opens `path`, or standard input for "-". What is packed or cannot seek is copied to a temporary
/// file first. Throws Error past the cap, or for an archive that does not hold exactly one file.
[[nodiscard]] Unpacked open_unpacked(const std::string& path);

}  // namespace shmtrace::input
