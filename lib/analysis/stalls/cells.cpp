#include "analysis/stalls/cells.hpp"

#include <csv.h>

#include <algorithm>

#include "base/strings.hpp"

namespace shmtrace::analysis {
namespace {

/// Plain digits, without the marks that can only part thousands.
std::string plain(std::string_view cell) {
  std::string text;
  if (cell.starts_with('+')) cell.remove_prefix(1);
  while (!cell.empty()) {
    if (cell.size() >= 3 && cell.starts_with("\xef\xbc") && cell[2] >= '\x90' &&
        cell[2] <= '\x99') {
      text += static_cast<char>('0' + (cell[2] - '\x90'));  // Full width.
      cell.remove_prefix(3);
      continue;
    }
    std::size_t length = 0;
    for (const std::string_view mark :
         {" ", "'", "_", "\xa0", "\u00a0", "\u2009", "\u202f", "\u2019"}) {
      if (cell.starts_with(mark)) length = mark.size();
    }
    const std::string_view after = cell.substr(length);
    const bool parts_thousands =
        length != 0 && std::min(after.find_first_not_of("0123456789"), after.size()) == 3;
    if (!parts_thousands) text += cell[0];
    cell.remove_prefix(parts_thousands ? length : 1);
  }
  return text;
}

bool could_part_thousands(std::string_view text, char mark) {
  const std::vector<std::string_view> groups = split(text, mark);
  return groups[0].size() <= 3 && !groups[0].starts_with('0') &&
         std::all_of(groups.begin() + 1, groups.end(), [](std::string_view group) {
           return std::min(group.find_first_of(".,"), group.size()) == 3;
         });
}

}  // namespace

char separator_of(std::string_view row, char usual) noexcept {
  for (const char separator : {usual, '\t', ';', ',', '|'}) {
    bool is_quoted = false;
    for (const char letter : separator != ' ' ? row : "") {
      is_quoted = is_quoted != (letter == '"');
      if (letter == separator && !is_quoted) return separator;
    }
  }
  return ' ';
}

std::vector<std::string> cells_of(std::string_view row, char separator) {
  using Cells = std::vector<std::string>;
  Cells cells;
  const auto add = [](void* text, std::size_t size, void* to) {
    static_cast<Cells*>(to)->emplace_back(trim({static_cast<const char*>(text), size}));
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_parse(&parser, row.data(), row.size(), add, nullptr, &cells);
  csv_fini(&parser, add, nullptr, &cells);
  csv_free(&parser);
  if (separator == ' ') std::erase(cells, "");
  return cells;
}

RowNumbers::RowNumbers(std::span<const std::string> cells) {
  for (const std::string& cell : cells) {
    if (cell.find_first_not_of("0123456789.,") != std::string::npos) continue;
    for (const char mark : {'.', ','}) {
      const auto count = std::ranges::count(cell, mark);
      if (count > 1 && could_part_thousands(cell, mark)) group_mark_ = mark;
      if (count == 1 && !could_part_thousands(cell, mark)) decimal_mark_ = mark;
    }
  }
}

std::optional<std::uint64_t> RowNumbers::whole(std::string_view cell, unsigned power) const {
  // A spreadsheet shows six digits of a long number. More than that were written on purpose.
  constexpr std::size_t kShownDigits = 6;
  constexpr std::uint64_t kLargestExponent = 20;
  if (const auto usual = parse_unsigned(cell); usual && power == 0) return usual;
  std::string text = lowercase(plain(cell));
  if (text.starts_with("0x")) return power == 0 ? parse_unsigned(text, 16) : std::nullopt;
  std::size_t exponent = 0;
  const std::size_t letter = text.find('e');
  if (letter != std::string::npos) {
    exponent = parse_unsigned(plain(text.substr(letter + 1))).value_or(UINT64_MAX);
    if (exponent > kLargestExponent) return std::nullopt;
    text.resize(letter);
  } else if (group_mark_ != 0 && could_part_thousands(text, group_mark_)) {
    std::erase(text, group_mark_);
  }
  std::size_t decimals = 0;
  if (const std::size_t mark = text.find_first_of(".,"); mark != std::string::npos) {
    if (letter == std::string::npos && text[mark] != decimal_mark_ &&
        could_part_thousands(text, text[mark])) {
      return std::nullopt;
    }
    decimals = text.size() - mark - 1;
    text.erase(mark, 1);
  }
  if (text.empty() ||
      (exponent > decimals && (text.size() <= kShownDigits || exponent > decimals + 3)))
    return std::nullopt;
  text.append(exponent + power, '0');
  const std::size_t length = text.size() - decimals;
  // What a time in seconds has beyond nanoseconds is noise of the printing.
  if (power == 0 && text.find_first_not_of('0', length) != std::string::npos) return std::nullopt;
  if (text.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  return parse_unsigned("0" + text.substr(0, length));
}

}  // namespace shmtrace::analysis
