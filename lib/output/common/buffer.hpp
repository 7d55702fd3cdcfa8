// Text placed by hand, for output that is made once per event.
//
// Each put() stores past the end of what it keeps, in fixed-size moves, and returns the new end.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "model/record.hpp"

namespace shmtrace::output {

inline constexpr std::size_t kOvershoot = 32;

class Buffer {
 public:
  /// Where the next `most` bytes can be put. Pass their end to commit().
  [[nodiscard]] char* reserve(std::size_t most) {
    if (size_ + most + kOvershoot > bytes_.size()) [[unlikely]] {
      grow(most);
    }
    return bytes_.data() + size_;
  }
  void commit(const char* end) noexcept { size_ = static_cast<std::size_t>(end - bytes_.data()); }
  void append(std::string_view text) { size_ += text.copy(reserve(text.size()), text.size()); }

  [[nodiscard]] std::string_view view() const noexcept { return {bytes_.data(), size_}; }
  void clear() noexcept { size_ = 0; }

 private:
  void grow(std::size_t most);

  model::RawVector<char> bytes_;
  std::size_t size_ = 0;
};

/// Text that is put many times.
class Piece {
 public:
  Piece(std::string_view text = {}) : bytes_(text), size_(text.size()) {
    bytes_.append(kOvershoot, ' ');
  }
  [[nodiscard]] const char* data() const noexcept { return bytes_.data(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  std::string bytes_;
  std::size_t size_;
};

[[nodiscard]] inline char* put(char* at, const Piece& piece) noexcept {
  const char* from = piece.data();
  const std::size_t size = piece.size();
  std::memcpy(at, from, kOvershoot);
  if (size > kOvershoot) [[unlikely]] {
    for (std::size_t done = kOvershoot; done < size; done += kOvershoot) {
      std::memcpy(at + done, from + done, kOvershoot);
      asm("");  // Or the loop becomes a call to memcpy.
    }
  }
  return at + size;
}

template <std::size_t N>
[[nodiscard]] char* put(char* at, const char (&literal)[N]) noexcept {
  std::memcpy(at, literal, N - 1);
  return at + N - 1;
}

/// Pads with spaces up to `column_end`, which is at most kOvershoot away, and with at least one.
[[nodiscard]] inline char* pad(char* at, char* column_end) noexcept {
  std::memset(at, ' ', kOvershoot);
  return std::max(at + 1, column_end);
}

namespace detail {

inline constexpr std::uint64_t kZeros = 0x3030303030303030;
inline constexpr std::uint64_t kEightDigits = 100'000'000;

/// The digits of each value below 10^4, one per byte, the first in the lowest.
extern const std::array<std::uint32_t, 10'000> kFourDigits;

/// The same for a value below 10^8.
[[nodiscard]] inline std::uint64_t spread_decimal(std::uint64_t value) noexcept {
  const std::uint32_t high = static_cast<std::uint32_t>(value) / 10'000;
  return kFourDigits[high] | std::uint64_t{kFourDigits[value - high * 10'000]} << 32;
}

[[nodiscard]] inline char* put_word(char* at, std::uint64_t word, unsigned bytes = 8) noexcept {
  std::memcpy(at, &word, 8);
  return at + bytes;
}

/// Leaves out leading zeros, but keeps the last digit.
[[nodiscard, gnu::always_inline]] inline char* put_leading(char* at, std::uint64_t value) noexcept {
  const std::uint64_t digits = spread_decimal(value);
  const unsigned zeros =
      static_cast<unsigned>(std::countr_zero(digits | std::uint64_t{1} << 56)) / 8;
  return put_word(at, (digits | kZeros) >> (8 * zeros), 8 - zeros);
}

/// All sixteen digits.
inline void put_hex_digits(char* at, std::uint64_t value) noexcept {
  using Octets [[gnu::vector_size(8)]] = std::uint8_t;
  using Pairs [[gnu::vector_size(16)]] = std::uint16_t;
  using Bytes [[gnu::vector_size(16)]] = std::int8_t;
  const Pairs pairs =
      __builtin_convertvector(std::bit_cast<Octets>(__builtin_bswap64(value)), Pairs);
  const Bytes nibbles = std::bit_cast<Bytes>(pairs >> 4 | pairs << 8) & 0xf;
  const Bytes digits = nibbles + '0' + ((nibbles > 9) & ('a' - '0' - 10));
  std::memcpy(at, &digits, sizeof digits);
}

[[nodiscard]] inline char* put_long(char* at, std::uint64_t value) noexcept {
  const std::uint64_t high = value / kEightDigits;
  if (high < kEightDigits) {
    at = put_leading(at, high);
  } else {
    at = put_word(put_leading(at, high / kEightDigits),
                  spread_decimal(high % kEightDigits) | kZeros);
  }
  return put_word(at, spread_decimal(value - high * kEightDigits) | kZeros);
}

}  // namespace detail

[[nodiscard, gnu::always_inline]] inline char* put_unsigned(char* at,
                                                            std::uint64_t value) noexcept {
  return value < detail::kEightDigits ? detail::put_leading(at, value)
                                      : detail::put_long(at, value);
}

[[nodiscard]] inline char* put_signed(char* at, std::int64_t value) noexcept {
  *at = '-';
  const auto bits = static_cast<std::uint64_t>(value);
  return value < 0 ? put_unsigned(at + 1, 0 - bits) : put_unsigned(at, bits);
}

/// With its 0x.
[[nodiscard]] inline char* put_hex(char* at, std::uint64_t value) noexcept {
  const unsigned digits = (67 - static_cast<unsigned>(std::countl_zero(value | 1))) / 4;
  at = put(at, "0x");
  detail::put_hex_digits(at, value << (64 - 4 * digits));
  return at + digits;
}

/// As microseconds with three decimals.
[[nodiscard, gnu::always_inline]] inline char* put_microseconds(char* at,
                                                                std::uint64_t ns) noexcept {
  using namespace detail;
  const std::uint64_t high = ns / kEightDigits;
  const std::uint64_t digits = spread_decimal(ns - high * kEightDigits) | kZeros;
  unsigned zeros = 0;
  if (high != 0) {
    at = put_unsigned(at, high);
  } else {
    zeros = static_cast<unsigned>(std::countr_zero((digits ^ kZeros) | std::uint64_t{1} << 32)) / 8;
  }
  at = put_word(at, digits >> (8 * zeros), 5 - zeros);
  return put_word(at, (digits >> 32 & ~std::uint64_t{0xff}) | '.', 4);
}

/// The shortest text that reads back as the same double.
[[nodiscard]] char* put_double(char* at, double value) noexcept;

/// These take up to 6 bytes for each byte of `text`.
/// For a terminal: control characters and bytes that are not UTF-8 become \n, \x1b and the like.
[[nodiscard]] char* put_escaped(char* at, std::string_view text) noexcept;
/// A JSON string with its quotes, in ASCII. A byte that is not UTF-8 becomes U+FFFD.
[[nodiscard]] char* put_json_string(char* at, std::string_view text) noexcept;

/// The text itself, with U+FFFD for each byte that is not UTF-8. It takes up to 3 bytes for each.
[[nodiscard]] char* put_utf8(char* at, std::string_view text) noexcept;

/// "3141.533"
[[nodiscard]] std::string microseconds(std::int64_t ns);
[[nodiscard]] inline std::string in_us(std::uint64_t ns) {
  return microseconds(static_cast<std::int64_t>(ns < INT64_MAX ? ns : INT64_MAX));
}
/// The number of characters in valid UTF-8.
[[nodiscard]] std::size_t display_width(std::string_view text) noexcept;
[[nodiscard]] std::string escaped(std::string_view text);
[[nodiscard]] std::string json_string(std::string_view text);
[[nodiscard]] std::string valid_utf8(std::string_view text);

}  // namespace shmtrace::output
