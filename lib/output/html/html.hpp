// Pieces of the report's markup. Whatever comes from a trace goes through html().
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace shmtrace::output {

/// Safe as an element's text and within a quoted attribute. A long text ends in an ellipsis, which
/// bounds the page's size.
[[nodiscard]] std::string html(std::string_view text, std::size_t most_bytes = 160);

class HtmlTable {
 public:
  /// A heading that starts with '>' makes its column right-aligned.
  HtmlTable(std::initializer_list<std::string_view> headings);

  /// The cells are markup.
  void add(const std::vector<std::string>& cells);
  [[nodiscard]] std::string markup() const { return markup_ + "</table></div>\n"; }

 private:
  std::vector<bool> is_right_aligned_;
  std::string markup_;
};

}  // namespace shmtrace::output
