// Finds a recording's chunks: from its index, and by walking what that does not cover.
#pragma once

#include <vector>

#include "formats/recording/format.hpp"
#include "model/problems.hpp"

namespace shmtrace::recording {

/// Offsets of chunks, in the order in which they were written.
struct Directory {
  struct Process {
    std::vector<std::uint64_t> metadata;
    std::vector<std::vector<std::uint64_t>> lanes;
  };
  std::vector<Process> processes = std::vector<Process>(1);
  std::size_t lane_count = 0;  ///< Of them all.
  /// Only those that a whole index leads to: elsewhere a chunk that they count may be missing.
  std::vector<std::uint64_t> outlines;
  bool is_finished = false;  ///< The recorder wrote its end mark.
  bool is_growing = false;   ///< It was still at work.
  /// Of the newest chunk, if the file was walked. A later one has replaced an old part since.
  std::uint64_t last_sequence = UINT64_MAX;
};

[[nodiscard]] Directory read_directory(const File& file, std::uint64_t part_bytes,
                                       model::Problems& problems);

}  // namespace shmtrace::recording
