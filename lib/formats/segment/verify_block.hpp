#pragma once

#include <shmtrace/abi/ring.hpp>

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>

namespace shmtrace::segment {

/// How many words after a block verify_block() may read, and ignore.
inline constexpr std::size_t kWordsReadPastBlock = 6;

/// abi::verify() without a branch on the length of a short record, which cannot be predicted. As it
/// goes it fetches the block at `next` into the cache.
[[nodiscard]] inline std::optional<std::uint64_t> verify_block(const abi::Block& copy,
                                                               const void* next) noexcept {
  using Pair [[gnu::vector_size(16)]] = std::uint64_t;
  constexpr std::size_t kShort = 2 + kWordsReadPastBlock;
  static constexpr std::array<std::uint64_t, 2 * kWordsReadPastBlock> kOnesThenZeros = {
      UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
  const auto load = [](const std::uint64_t* at) {
    Pair pair;
    std::memcpy(&pair, at, sizeof pair);
    return pair;
  };

  const std::uint64_t used = abi::committed_words(copy.header.commit);
  if (used > copy.payload.size() || copy.header.position == 0) return std::nullopt;
  std::uint64_t commit = abi::empty_commit(copy.header);
  std::uint64_t tsc = 0;
  __builtin_prefetch(next, 0, 2);
  for (std::uint64_t at = 0; at < used;) {
    const std::uint64_t* const record = copy.payload.data() + at;
    __builtin_prefetch(static_cast<const char*>(next) + sizeof copy.header + 8 * at, 0, 2);
    const std::uint64_t words = abi::record_words(record[0]);
    at += words;
    if (at > used) return std::nullopt;
    std::uint64_t sum = 0;
    if (words - 2 <= kShort - 2) [[likely]] {
      const std::uint64_t* const mask = kOnesThenZeros.data() + (kShort - words);
      const Pair sums = load(record) + (load(record + 2) & load(mask)) +
                        (load(record + 4) & load(mask + 2)) + (load(record + 6) & load(mask + 4));
      sum = sums[0] + sums[1];
    } else {
      if (words < 2) return std::nullopt;
      for (std::uint64_t word = 0; word < words; ++word) sum += record[word];
    }
    tsc = record[1];
    commit = shmtrace_next_commit(commit, words, sum);
  }
  return commit == copy.header.commit ? std::optional(tsc) : std::nullopt;
}

}  // namespace shmtrace::segment
