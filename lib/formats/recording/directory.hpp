// Finds a recording's chunks: from its index, or else by walking the file.
#pragma once

#include <vector>

#include "model/problems.hpp"
#include "formats/recording/format.hpp"

namespace shmtrace::recording {

/// Offsets of chunks, in the order in which they were written.
struct Directory {
  std::vector<std::uint64_t> metadata;
  std::vector<std::vector<std::uint64_t>> lanes;
  bool is_finished = false;  ///< The recorder wrote its end mark.
  /// Of the newest chunk, if the file was walked. A later one has replaced an old part since.
  std::uint64_t last_sequence = UINT64_MAX;
};

[[nodiscard]] Directory read_directory(const File& file, std::uint64_t part_bytes,
                                       model::Problems& problems);

}  // namespace shmtrace::recording
