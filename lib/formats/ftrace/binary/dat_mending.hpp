// libtracecmd refuses all of a trace.dat whose end is missing. This makes a copy whose tables
// describe only what is left.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace shmtrace::ftrace {

inline constexpr std::string_view kDatMagic = "\x17\x08\x44tracing";

struct MendedDat {
  std::string damage = {};        ///< What follows the file's name in a message. Empty if none.
  std::optional<File> copy = {};  ///< To be read in the file's place.
  bool is_hopeless = false;       ///< No event is left.
  std::vector<std::uint32_t> cut_cpus = {};
};

/// Throws Error for a version that it does not know.
[[nodiscard]] MendedDat mend_dat(const File& file);

}  // namespace shmtrace::ftrace
