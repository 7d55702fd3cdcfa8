#include "output/common/buffer.hpp"

#include <algorithm>
#include <charconv>

namespace shmtrace::output {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

struct CodePoint {
  std::uint32_t value;
  std::size_t bytes;  ///< 0 if `text` does not start with valid UTF-8.
};

CodePoint decode_utf8(std::string_view text) noexcept {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes < 2 || bytes > 4 || bytes > text.size()) return {lead, 0};
  std::uint32_t value = lead & (0x7fU >> bytes);
  for (std::size_t i = 1; i < bytes; ++i) {
    const auto next = static_cast<std::uint8_t>(text[i]);
    if ((next & 0xc0) != 0x80) return {lead, 0};
    value = value << 6 | (next & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 5> kLeast = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_valid =
      value >= kLeast[bytes] && value <= 0x10ffff && (value < 0xd800 || value > 0xdfff);
  return is_valid ? CodePoint{value, bytes} : CodePoint{lead, 0};
}

char* put_hex_digits(char* at, std::uint32_t value, unsigned digits) noexcept {
  while (digits-- > 0) *at++ = kHexDigits[(value >> (4 * digits)) & 0xf];
  return at;
}

/// The letter of \n and its like, or 0.
char short_escape(std::uint32_t value) noexcept {
  switch (value) {
    case '\n':
      return 'n';
    case '\r':
      return 'r';
    case '\t':
      return 't';
    default:
      return 0;
  }
}

/// Control characters, and those that reorder or break the line.
bool steers_terminal(std::uint32_t value) noexcept {
  return value < ' ' || (value >= 0x7f && value < 0xa0) || (value >= 0x2028 && value <= 0x202e) ||
         (value >= 0x2066 && value <= 0x2069);
}

template <class Put>
std::string as_string(std::string_view text, Put put_text) {
  std::string result(6 * text.size() + 2, '\0');
  result.resize(static_cast<std::size_t>(put_text(result.data(), text) - result.data()));
  return result;
}

}  // namespace

constinit const std::array<std::uint32_t, 10'000> detail::kFourDigits = [] {
  std::array<std::uint32_t, 10'000> table{};
  for (std::uint32_t i = 0; i < table.size(); ++i) {
    table[i] = i / 1000 | i / 100 % 10 << 8 | i / 10 % 10 << 16 | i % 10 << 24;
  }
  return table;
}();

void Buffer::grow(std::size_t most) { bytes_.resize(2 * (size_ + most + kOvershoot)); }

char* put_double(char* at, double value) noexcept {
  return std::to_chars(at, at + kOvershoot, value).ptr;
}

char* put_escaped(char* at, std::string_view text) noexcept {
  while (!text.empty()) {
    if (text[0] >= ' ' && text[0] <= '~') [[likely]] {
      *at++ = text[0];
      text.remove_prefix(1);
      continue;
    }
    const auto [value, bytes] = decode_utf8(text);
    if (bytes != 0 && !steers_terminal(value)) {
      at += text.copy(at, bytes);
      text.remove_prefix(bytes);
      continue;
    }
    *at++ = '\\';
    const char letter = short_escape(value);
    *at++ = letter != 0 ? letter : 'x';
    if (letter == 0) at = put_hex_digits(at, static_cast<std::uint8_t>(text[0]), 2);
    text.remove_prefix(1);
  }
  return at;
}

char* put_json_string(char* at, std::string_view text) noexcept {
  const auto put_unit = [&](std::uint32_t unit) { at = put_hex_digits(put(at, "\\u"), unit, 4); };
  *at++ = '"';
  while (!text.empty()) {
    const auto [value, bytes] = decode_utf8(text);
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
    if (value >= ' ' && value <= '~') [[likely]] {
      if (value == '"' || value == '\\') *at++ = '\\';
      *at++ = static_cast<char>(value);
    } else if (const char letter = short_escape(value)) {
      *at++ = '\\';
      *at++ = letter;
    } else if (value >= 0x10000) {
      put_unit(0xd800 + ((value - 0x10000) >> 10));
      put_unit(0xdc00 + (value & 0x3ff));
    } else {
      put_unit(bytes != 0 ? value : 0xfffd);
    }
  }
  *at++ = '"';
  return at;
}

char* put_utf8(char* at, std::string_view text) noexcept {
  while (!text.empty()) {
    if (static_cast<std::uint8_t>(text[0]) < 0x80) [[likely]] {
      *at++ = text[0];
      text.remove_prefix(1);
      continue;
    }
    const std::size_t bytes = decode_utf8(text).bytes;
    at = bytes != 0 ? at + text.copy(at, bytes) : put(at, "\xef\xbf\xbd");
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return at;
}

std::string microseconds(std::int64_t ns) {
  std::array<char, 2 * kOvershoot> text{"-"};
  const auto bits = static_cast<std::uint64_t>(ns);
  return {text.data(),
          ns < 0 ? put_microseconds(&text[1], 0 - bits) : put_microseconds(text.data(), bits)};
}

std::size_t display_width(std::string_view text) noexcept {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string escaped(std::string_view text) { return as_string(text, put_escaped); }
std::string json_string(std::string_view text) { return as_string(text, put_json_string); }
std::string valid_utf8(std::string_view text) { return as_string(text, put_utf8); }

}  // namespace shmtrace::output
