// Reads the part of a segment's table that is in use, which is usually a small one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/file.hpp"

namespace shmtrace::segment {

/// For a table of `most` entries that fills from its start. A copy of a live segment may hold more
/// than the `stated` number, so it reads on until it has met a page of zeros.
template <class Entry>
[[nodiscard]] std::vector<Entry> read_used_entries(const File& file, std::uint64_t offset,
                                                   std::uint64_t stated, std::size_t most) {
  constexpr std::size_t kStep = 4096 / sizeof(Entry) + 1;
  static constexpr std::array<char, kStep * sizeof(Entry)> kZeros{};
  std::vector<Entry> entries;
  for (std::size_t end = std::min<std::uint64_t>(stated, most) + kStep;; end *= 2) {
    const std::size_t start = entries.size();
    entries.resize(std::min(end, most));
    file.read_at(offset + start * sizeof(Entry), entries.data() + start,
                 (entries.size() - start) * sizeof(Entry));
    if (end >= most || std::memcmp(&entries[end - kStep], kZeros.data(), kZeros.size()) == 0)
      return entries;
  }
}

}  // namespace shmtrace::segment
