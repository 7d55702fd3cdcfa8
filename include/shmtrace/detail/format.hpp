// Takes a printf format apart, for the compiler, the runtime and the readers alike. C++17.
// Not public API.
#pragma once

#include <shmtrace/detail/attributes.h>

#include <cstddef>
#include <string_view>

namespace shmtrace::detail {

/// One "%..." of a format. Any text gives some list of these, so the format may be untrusted.
struct Conversion {
  enum class Kind {
    percent,
    signed_integer,
    unsigned_integer,
    character,
    floating,
    pointer,
    string,
    unsupported,        ///< It takes no argument: %m, %1$d, or no conversion at all.
    unsupported_value,  ///< It takes one: %n, %ls, %lc.
  };
  static constexpr int kAbsent = -1;
  static constexpr int kFromArgument = -2;  ///< A "*".
  static constexpr int kHuge = 1'000'000;   ///< Stands for any larger number.

  std::size_t begin = 0;  ///< The format's length, if it has no more.
  std::size_t end = 0;
  Kind kind = Kind::unsupported;
  std::string_view flags;
  int width = kAbsent;
  int precision = kAbsent;
  unsigned bytes = 4;  ///< Of an integer.
  char letter = 0;
};

SHMTRACE_UNTRACED constexpr int parse_amount(std::string_view format, std::size_t& at) noexcept {
  if (at < format.size() && format[at] == '*') {
    ++at;
    return Conversion::kFromArgument;
  }
  int amount = Conversion::kAbsent;
  for (; at < format.size() && format[at] >= '0' && format[at] <= '9'; ++at) {
    amount = (amount < 0 ? 0 : amount) * 10 + (format[at] - '0');
    if (amount > Conversion::kHuge) amount = Conversion::kHuge;
  }
  return amount;
}

SHMTRACE_UNTRACED constexpr std::string_view parse_any_of(std::string_view format, std::size_t& at,
                                                          std::string_view letters) noexcept {
  const std::size_t begin = at;
  while (at < format.size() && letters.find(format[at]) != std::string_view::npos) ++at;
  return format.substr(begin, at - begin);
}

SHMTRACE_UNTRACED constexpr Conversion::Kind kind_of(char letter, bool has_length) noexcept {
  using Kind = Conversion::Kind;
  if (letter == 'd' || letter == 'i') return Kind::signed_integer;
  if (std::string_view("uoxX").find(letter) != std::string_view::npos)
    return Kind::unsigned_integer;
  if (std::string_view("aAeEfFgG").find(letter) != std::string_view::npos) return Kind::floating;
  if (letter == 'c') return has_length ? Kind::unsupported_value : Kind::character;
  if (letter == 's') return has_length ? Kind::unsupported_value : Kind::string;
  if (letter == 'p') return Kind::pointer;
  if (letter == 'n' || letter == 'C' || letter == 'S') return Kind::unsupported_value;
  return letter == '%' ? Kind::percent : Kind::unsupported;
}

/// The first conversion that begins at `at` or later.
SHMTRACE_UNTRACED constexpr Conversion next_conversion(std::string_view format,
                                                       std::size_t at) noexcept {
  while (at < format.size() && format[at] != '%') ++at;
  Conversion found;
  found.begin = found.end = at;
  if (at == format.size()) return found;
  found.flags = parse_any_of(format, ++at, "-+ #0'");
  found.width = parse_amount(format, at);
  if (at < format.size() && format[at] == '.') {
    found.precision = parse_amount(format, ++at);
    if (found.precision == Conversion::kAbsent) found.precision = 0;
  }
  const std::string_view length = parse_any_of(format, at, "hlLqjzt");
  if (!length.empty()) found.bytes = length == "hh" ? 1 : length == "h" ? 2 : 8;
  if (at < format.size()) found.letter = format[at++];
  found.kind = kind_of(found.letter, !length.empty());
  found.end = at;
  return found;
}

/// How many arguments it takes, with those for its width and precision.
SHMTRACE_UNTRACED constexpr unsigned arguments_of(const Conversion& conversion) noexcept {
  if (conversion.kind == Conversion::Kind::percent ||
      conversion.kind == Conversion::Kind::unsupported) {
    return 0;
  }
  return 1U + (conversion.width == Conversion::kFromArgument ? 1U : 0U) +
         (conversion.precision == Conversion::kFromArgument ? 1U : 0U);
}

}  // namespace shmtrace::detail
