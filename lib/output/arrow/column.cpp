#include "output/arrow/column.hpp"

#include <algorithm>
#include <bit>

namespace shmtrace::output {
namespace {

template <class Item>
std::string_view bytes_of(const std::vector<Item>& items, std::size_t count) {
  return {reinterpret_cast<const char*>(items.data()), count * sizeof(Item)};
}

constexpr std::size_t words_of_bits(std::size_t bits) { return (bits + 63) / 64; }

}  // namespace

std::size_t Column::words_for(std::size_t rows) const noexcept {
  if (type_ >= Type::text) return 0;
  if (type_ == Type::boolean) return words_of_bits(rows);
  return type_ == Type::wide ? 2 * rows : rows;
}

void Column::grow(std::size_t rows) {
  capacity_ = std::bit_ceil(rows);
  validity_.resize(words_of_bits(capacity_));
  words_.resize(words_for(capacity_));
}

std::vector<std::string_view> Column::buffers(std::size_t rows) {
  if (type_ == Type::record) return {std::string_view()};
  if (rows > capacity_) grow(rows);
  const std::string_view validity =
      bytes_of(validity_, set_rows_ == rows ? 0 : words_of_bits(rows));
  if (type_ < Type::text) return {validity, bytes_of(words_, words_for(rows))};
  reach(rows);
  if (type_ == Type::list) return {validity, bytes_of(offsets_, rows + 1)};
  return {validity, bytes_of(offsets_, rows + 1), text_.view()};
}

void Column::clear() {
  if (set_rows_ != 0) {
    std::ranges::fill(validity_, 0);
    std::ranges::fill(words_, 0);
  }
  set_rows_ = 0;
  offsets_.resize(1);
  text_.clear();
  for (const auto& child : children_) child->clear();
}

}  // namespace shmtrace::output
