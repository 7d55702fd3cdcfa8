#pragma once

#include <initializer_list>
#include <string>
#include <vector>

namespace shmtrace::output {

/// Aligned columns for a terminal. Cells are escaped, and no line ends in spaces.
class Table {
 public:
  /// A heading that starts with '>' makes its column right-aligned.
  Table(std::initializer_list<std::string_view> headings);

  /// A row may have fewer cells than there are columns.
  void add(std::vector<std::string> cells);
  /// The headings are left out if all are empty.
  [[nodiscard]] std::string text(std::string_view indent = {}) const;

 private:
  std::vector<bool> is_right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace shmtrace::output
