#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace shmtrace::ftrace {

[[nodiscard]] constexpr bool is_digit(char letter) noexcept {
  return letter >= '0' && letter <= '9';
}
[[nodiscard]] constexpr bool is_blank(char letter) noexcept {
  return letter == ' ' || letter == '\t';
}

/// A table of the letters, digits, underscore and `others`, which is quicker than comparisons.
[[nodiscard]] constexpr std::array<bool, 256> name_letters_and(std::string_view others) noexcept {
  std::array<bool, 256> table{};
  for (const char letter : others) table[static_cast<std::uint8_t>(letter)] = true;
  for (std::size_t i = 0; i < 26; ++i) table['a' + i] = table['A' + i] = table['0' + i % 10] = true;
  table['_'] = true;
  return table;
}
inline constexpr std::array<bool, 256> kNameLetters = name_letters_and("");
inline constexpr std::array<bool, 256> kDottedNameLetters = name_letters_and(".");

[[nodiscard]] constexpr bool is_name_letter(char letter) noexcept {
  return kNameLetters[static_cast<std::uint8_t>(letter)];
}

/// For the few letters of a name, which a call to memcmp would take longer over.
[[nodiscard, gnu::always_inline]] inline bool is_same(std::string_view left,
                                                      std::string_view right) noexcept {
  const std::size_t size = left.size();
  if (size != right.size()) return false;
  if (size < 4)
    return size == 0 || (left[0] == right[0] && left[size / 2] == right[size / 2] &&
                         left.back() == right.back());
  for (std::size_t at = 0; at + 4 < size; at += 4) {
    if (std::memcmp(left.data() + at, right.data() + at, 4) != 0) return false;
  }
  return std::memcmp(left.data() + size - 4, right.data() + size - 4, 4) == 0;
}

/// Takes pieces from the front of a line. What fails takes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) noexcept
      : at_(text.data()), end_(text.data() + text.size()) {}

  [[nodiscard]] std::string_view rest() const noexcept { return {at_, end_}; }
  [[nodiscard]] bool at_end() const noexcept { return at_ == end_; }
  /// NUL at the end.
  [[nodiscard]] char peek() const noexcept { return at_ != end_ ? *at_ : '\0'; }

  bool take(char letter) noexcept {
    if (at_ == end_ || *at_ != letter) return false;
    ++at_;
    return true;
  }
  /// Always inline, since the comparison with a literal is then an instruction or two.
  [[gnu::always_inline]] bool take(std::string_view text) noexcept {
    if (!is_same(rest().substr(0, text.size()), text)) return false;
    at_ += text.size();
    return true;
  }
  template <class Predicate>
  std::string_view take_while(Predicate holds) noexcept {
    const char* start = at_;
    const char* stop = at_;
    while (stop != end_ && holds(*stop)) ++stop;
    at_ = stop;
    return {start, stop};
  }
  [[gnu::always_inline]] std::size_t blanks() noexcept {
    const char* start = at_;
    while (end_ - at_ >= 4 && std::memcmp(at_, "    ", 4) == 0) at_ += 4;  // Columns are padded.
    take_while([](char letter) { return is_blank(letter); });
    return static_cast<std::size_t>(at_ - start);
  }
  std::string_view word() noexcept {
    return take_while([](char letter) { return !is_blank(letter); });
  }
  std::string_view name() noexcept {
    return take_while([](char letter) { return is_name_letter(letter); });
  }
  std::string_view dotted_name() noexcept {
    return take_while(
        [](char letter) { return kDottedNameLetters[static_cast<std::uint8_t>(letter)]; });
  }

  /// Decimal digits.
  bool number(std::uint64_t& value, std::uint64_t most = UINT64_MAX) noexcept {
    constexpr std::ptrdiff_t kMostDigits = 20;
    const char* stop = at_;
    std::uint64_t sum = 0;
    for (; stop != end_ && is_digit(*stop); ++stop) {
      sum = sum * 10 + static_cast<std::uint64_t>(*stop - '0');
    }
    if (stop == at_ || sum > most) return false;
    if (stop - at_ >= kMostDigits &&
        (stop - at_ > kMostDigits || std::string_view(at_, stop) > "18446744073709551615")) {
      return false;
    }
    at_ = stop;
    value = sum;
    return true;
  }

  /// The digits after a decimal point, in units of 1 / `scale`, a power of ten.
  std::uint64_t fraction(std::uint64_t scale) noexcept {
    std::uint64_t digits = 0;
    std::uint64_t power = 1;
    for (const char digit : take_while([](char letter) { return is_digit(letter); })) {
      if (power == scale) break;
      digits = digits * 10 + static_cast<std::uint64_t>(digit - '0');
      power *= 10;
    }
    for (; power < scale; power *= 10) digits *= 10;
    return digits;
  }

 private:
  const char* at_;
  const char* end_;
};

[[nodiscard]] inline std::string_view unindented(std::string_view text) noexcept {
  Scanner in(text);
  in.blanks();
  return in.rest();
}

}  // namespace shmtrace::ftrace
