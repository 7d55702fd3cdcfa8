// Rows and numbers as tools and spreadsheets save them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace shmtrace::analysis {

/// The first of tab, semicolon, comma and bar that the row has outside quotes, or else a blank.
/// `usual` comes before all of them.
[[nodiscard]] char separator_of(std::string_view row, char usual) noexcept;
/// Without quotes and padding.
[[nodiscard]] std::vector<std::string> cells_of(std::string_view row, char separator);

/// Reads the numbers of one row, whose cells together may show what a point or a comma means.
class RowNumbers {
 public:
  explicit RowNumbers(std::span<const std::string> cells);

  /// The cell times 10 to the `power`. Nothing unless that is surely one whole number: not for
  /// "1,000" without other evidence, nor for a "5.01234E+12" that has lost its digits.
  [[nodiscard]] std::optional<std::uint64_t> whole(std::string_view cell, unsigned power = 0) const;

 private:
  char decimal_mark_ = 0;
  char group_mark_ = 0;
};

}  // namespace shmtrace::analysis
