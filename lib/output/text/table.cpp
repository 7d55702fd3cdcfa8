#include "output/text/table.hpp"

#include <algorithm>

#include "output/common/buffer.hpp"

namespace shmtrace::output {

Table::Table(std::initializer_list<std::string_view> headings) : rows_(1) {
  for (const std::string_view heading : headings) {
    is_right_aligned_.push_back(heading.starts_with('>'));
    rows_[0].emplace_back(heading.substr(is_right_aligned_.back() ? 1 : 0));
  }
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(is_right_aligned_.size());
  for (std::string& cell : cells) cell = escaped(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text(std::string_view indent) const {
  std::vector<std::size_t> widths(is_right_aligned_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row[i]));
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - display_width(row[i]), ' ');
      line.append(is_right_aligned_[i] ? padding : row[i])
          .append(is_right_aligned_[i] ? row[i] : padding)
          .append("  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty() || &row != rows_.data()) text.append(line).push_back('\n');
  }
  return text;
}

}  // namespace shmtrace::output
