// One column of a batch of rows, in Apache Arrow's memory layout.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "output/common/buffer.hpp"

namespace shmtrace::output {

/// Rows are set in rising order and at most once. Those that are passed over are null.
class Column {
 public:
  enum class Type : std::uint8_t {
    boolean,
    int64,
    uint64,
    wide,  ///< A decimal of 20 digits, which holds both of those.
    real,
    text,
    list,    ///< Its one child has the items.
    record,  ///< It is never null, and its children have its rows.
  };

  Column(std::string name, Type type) : name_(std::move(name)), type_(type) {}

  /// The child never moves.
  Column& add(std::string name, Type type) {
    return *children_.emplace_back(std::make_unique<Column>(std::move(name), type));
  }

  /// For an int64, a uint64 or the bits of a real.
  template <class Integer>
  void set(std::size_t row, Integer value) {
    mark(row);
    words_[row] = static_cast<std::uint64_t>(value);
  }
  void set_boolean(std::size_t row, bool value) {
    mark(row);
    words_[row / 64] |= std::uint64_t{value} << row % 64;
  }
  void set_wide(std::size_t row, std::uint64_t bits, bool is_negative) {
    mark(row);
    words_[2 * row] = bits;
    words_[2 * row + 1] = is_negative ? UINT64_MAX : 0;
  }
  /// `put(at)` stores at most that many bytes of UTF-8, and returns their end.
  template <class Put>
  void put_text(std::size_t row, std::size_t most_bytes, Put put) {
    text_.commit(put(text_.reserve(most_bytes)));
    end_at(row, text_.view().size());
  }
  /// Bytes that are not UTF-8 become U+FFFD.
  void set_text(std::size_t row, std::string_view text) {
    put_text(row, 3 * text.size(), [&](char* at) { return put_utf8(at, text); });
  }
  /// For a list: this row's items end before that row of the child.
  void end_at(std::size_t row, std::size_t end) {
    mark(row);
    offsets_[row + 1] = end_ = static_cast<std::int32_t>(end);
  }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] Type type() const noexcept { return type_; }
  [[nodiscard]] const std::vector<std::unique_ptr<Column>>& children() const noexcept {
    return children_;
  }
  /// Of a list so far.
  [[nodiscard]] std::size_t items() const noexcept { return static_cast<std::size_t>(end_); }
  struct Layout {
    std::size_t nulls;
    std::vector<std::string_view> buffers;  ///< In Arrow's order, without the children's.
  };
  /// It lasts until clear(), which must come before the next row is set.
  [[nodiscard]] Layout lay_out(std::size_t rows);
  /// Its children too.
  void clear();

 private:
  void mark(std::size_t row) {
    if (row >= capacity_) [[unlikely]] {
      grow(row + 1);
    }
    is_set_[row] = 1;
  }
  void grow(std::size_t rows);
  [[nodiscard]] std::size_t words_for(std::size_t rows) const noexcept;

  std::string name_;
  Type type_;
  std::vector<std::unique_ptr<Column>> children_;
  std::size_t capacity_ = 0;
  std::vector<std::uint8_t> is_set_;  ///< Bytes are quicker to set than `validity_`.
  std::vector<std::uint8_t> validity_;
  std::vector<std::uint64_t> words_;
  std::vector<std::int32_t> offsets_;  ///< 0 after a row that is passed over, until lay_out().
  std::int32_t end_ = 0;
  Buffer text_;
};

}  // namespace shmtrace::output
