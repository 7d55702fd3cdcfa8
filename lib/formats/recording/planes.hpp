// Turns rows of words into byte planes and back, with the vector instructions of this processor.
//
// A row is a record whose time is a difference, padded to an even number of words. Plane k holds
// byte k of each row but the first, XORed with the byte above it unless it is part of the time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace shmtrace::recording {

inline constexpr std::size_t kTimeWord = 1;
/// Records of up to this many words are copied as that many, which takes no branch. So every buffer
/// of rows or records has as many to spare at its end.
inline constexpr std::size_t kShortRecordWords = 8;

[[nodiscard]] constexpr std::size_t row_words(std::size_t record_words) noexcept {
  return record_words + record_words % 2;
}

/// Small steps back, as back-dated events make, stay small.
[[nodiscard]] constexpr std::uint64_t zigzag(std::uint64_t delta) noexcept {
  return delta << 1 ^ (0 - (delta >> 63));
}
[[nodiscard]] constexpr std::uint64_t unzigzag(std::uint64_t code) noexcept {
  return code >> 1 ^ (0 - (code & 1));
}

/// For each word of a row, sets `bits` to those that any byte of its planes has.
void find_bits_in_use(const std::uint64_t* rows, std::size_t count, std::span<std::uint64_t> bits);
/// `planes` has one for each byte of a row: room for `count` - 1 bytes, or null if it is not
/// wanted.
void split_into_planes(const std::uint64_t* rows, std::size_t count,
                       std::span<std::uint8_t* const> planes);
/// The reverse, given the first row. A null plane is all zeros.
void join_planes(std::span<const std::uint8_t* const> planes, std::uint64_t* rows,
                 std::size_t count);

/// The rows of one shape that have not been put back in order.
struct RowCursor {
  const std::uint64_t* next;
  const std::uint64_t* end;
  std::size_t record_words;
  std::size_t row_words;
};

/// Takes a row from each cursor that `order` names, and writes it to `out` as a record. `order`
/// ends in one more, for looking ahead. Sets `last_tsc`. Returns false if a cursor runs out.
[[nodiscard]] bool interleave_rows(std::span<const std::uint16_t> order, RowCursor* cursors,
                                   std::uint64_t* out, std::uint64_t& last_tsc);

/// For tests: whether to use only what every processor of this architecture has.
void limit_to_baseline(bool is_limited) noexcept;

}  // namespace shmtrace::recording
