// Text as one cell of a CSV file.
#pragma once

#include <algorithm>
#include <string>

#include "output/common/buffer.hpp"

namespace shmtrace::output {

/// For text that has no control character. It is quoted if need be, and gets an apostrophe in front
/// if a spreadsheet would take it for a formula.
inline void append_csv_cell(std::string_view text, Buffer& out) {
  const std::size_t first = text.find_first_not_of(' ');
  const char start = first != std::string_view::npos ? text[first] : ' ';
  const bool is_like_formula = start == '=' || start == '+' || start == '-' || start == '@';
  // Some spreadsheets split at semicolons. find_first_of() would call memchr for each letter.
  const auto needs_quotes = [](char letter) {
    return letter == ',' || letter == ';' || letter == '"';
  };
  const bool is_quoted = is_like_formula || std::ranges::any_of(text, needs_quotes);
  char* at = out.reserve(2 * text.size() + 3);
  if (is_quoted) *at++ = '"';
  if (is_like_formula) *at++ = '\'';
  for (const char letter : text) {
    if (letter == '"') *at++ = '"';
    *at++ = letter;
  }
  if (is_quoted) *at++ = '"';
  out.commit(at);
}

/// For any text.
[[nodiscard]] inline std::string csv_cell(const std::string& text) {
  Buffer out;
  append_csv_cell(escaped(text), out);
  return std::string(out.view());
}

}  // namespace shmtrace::output
