#include "output/html/html.hpp"

#include "output/common/buffer.hpp"

namespace shmtrace::output {

std::string html(std::string_view text, std::size_t most_bytes) {
  std::size_t kept = std::min(text.size(), most_bytes);
  while (kept != 0 && kept < text.size() && (text[kept] & 0xc0) == 0x80) --kept;
  std::string markup;
  for (const char letter : escaped(text.substr(0, kept))) {
    if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
      markup += letter;
    } else {
      markup += "&#" + std::to_string(int{letter}) + ";";
    }
  }
  return kept < text.size() ? markup + "&hellip;" : markup;
}

HtmlTable::HtmlTable(std::initializer_list<std::string_view> headings)
    : markup_("<div class=scroll><table><tr>") {
  for (const std::string_view heading : headings) {
    const bool is_right = heading.starts_with('>');
    is_right_aligned_.push_back(is_right);
    markup_.append(is_right ? "<th class=n>" : "<th>").append(heading.substr(is_right ? 1 : 0));
  }
}

void HtmlTable::add(const std::vector<std::string>& cells) {
  markup_ += "\n<tr>";
  for (std::size_t column = 0; column < cells.size(); ++column) {
    markup_.append(is_right_aligned_.at(column) ? "<td class=n>" : "<td>").append(cells[column]);
  }
}

}  // namespace shmtrace::output
