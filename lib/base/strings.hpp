#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shmtrace {

/// The text in a fixed field, which need not end in a NUL.
template <std::size_t N>
[[nodiscard]] std::string_view field_text(const std::array<char, N>& field) noexcept {
  return {field.data(), static_cast<std::size_t>(std::ranges::find(field, '\0') - field.begin())};
}

/// Stores as much of `text` as leaves room for a NUL. Async-signal-safe.
template <std::size_t N>
void set_field_text(std::array<char, N>& field, std::string_view text) noexcept {
  field.fill('\0');
  text.copy(field.data(), N - 1);
}

[[nodiscard]] std::string lowercase(std::string_view text);
[[nodiscard]] std::string_view trim(std::string_view text) noexcept;
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::string join(std::span<const std::string> items, std::string_view separator);
[[nodiscard]] std::string in_quotes(std::string_view text);

/// Nothing unless all of `text` is one number that fits. Base 16 allows a leading 0x.
[[nodiscard]] std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);
[[nodiscard]] std::string hex(std::uint64_t value);

/// `; did you mean "NAME"?` for the candidate nearest to `wrong`, or "" without candidates.
[[nodiscard]] std::string suggestion(std::string_view wrong,
                                     std::span<const std::string> candidates);

/// An environment variable, or nothing if it is unset or empty, or the program is set-user-id.
[[nodiscard]] std::optional<std::string> environment(const char* name);

}  // namespace shmtrace
