// How many objects ended when, and after how long, in the same memory for any length of trace.
#pragma once

#include <cstdint>
#include <vector>

namespace shmtrace::analysis {

/// Columns start one nanosecond wide, and pairs of them are merged whenever the time outgrows them.
class HeatMap {
 public:
  static constexpr std::size_t kMostColumns = 192;
  /// A row is a model::Distribution::bucket_of() with this many bits.
  static constexpr unsigned kRowBits = 2;

  struct Column {
    std::vector<std::uint64_t> rows;
    std::uint64_t count = 0;
    std::uint64_t max_ns = 0;
  };

  void add(std::uint64_t at_ns, std::uint64_t latency_ns);
  /// Both count from the same time.
  void merge(HeatMap other);
  /// Makes the columns reach `at_ns`. Maps that reach the same time have the same columns.
  void reach(std::uint64_t at_ns);

  [[nodiscard]] const std::vector<Column>& columns() const noexcept { return columns_; }
  [[nodiscard]] std::uint64_t column_ns() const noexcept { return std::uint64_t{1} << shift_; }

 private:
  static void add_column(const Column& from, Column& to);

  std::vector<Column> columns_;
  unsigned shift_ = 0;
};

}  // namespace shmtrace::analysis
