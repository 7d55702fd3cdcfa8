// Finds the data in a file with holes, which may be far too long to read through.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "base/file.hpp"

namespace shmtrace {

struct Extent {
  std::uint64_t begin;
  std::uint64_t end;
};

/// The first stretch of data from `begin` up to `end`; an empty one at `end` if there is none.
[[nodiscard]] inline Extent next_data(const File& file, std::uint64_t begin, std::uint64_t end) {
  constexpr off_t kUnitOfBlocks = 512;
  // Asking for the next hole of a file without one looks at each of its pages.
  if (const struct stat status = file.status(); status.st_blocks * kUnitOfBlocks >= status.st_size)
    return {std::min(begin, end), end};
  const off_t data = lseek(file.fd(), static_cast<off_t>(begin), SEEK_DATA);
  if (data < 0) return {errno == ENXIO ? end : begin, end};
  const off_t hole = lseek(file.fd(), data, SEEK_HOLE);
  return {std::min(static_cast<std::uint64_t>(data), end),
          hole <= data ? end : std::min(static_cast<std::uint64_t>(hole), end)};
}

}  // namespace shmtrace
