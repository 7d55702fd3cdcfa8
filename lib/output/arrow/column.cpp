#include "output/arrow/column.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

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

[[gnu::noinline]] void Column::grow(std::size_t rows) {
  capacity_ = std::bit_ceil(std::max<std::size_t>(rows, 8));
  is_set_.resize(capacity_);
  words_.resize(words_for(capacity_));
  if (type_ >= Type::text) offsets_.resize(capacity_ + 1);
}

Column::Layout Column::lay_out(std::size_t rows) {
  if (type_ == Type::record) return {0, {std::string_view()}};
  grow(std::max(rows, capacity_));
  std::size_t nulls = rows;
  validity_.resize((rows + 7) / 8);
  for (std::size_t i = 0; i < validity_.size(); ++i) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &is_set_[8 * i], sizeof bytes);
    // The products gather the bytes' low bits, and their sum, in the top byte.
    validity_[i] = static_cast<std::uint8_t>(bytes * 0x0102040810204080 >> 56);
    nulls -= bytes * 0x0101010101010101 >> 56;
  }
  const std::string_view validity = bytes_of(validity_, nulls == 0 ? 0 : validity_.size());
  if (type_ < Type::text) return {nulls, {validity, bytes_of(words_, words_for(rows))}};
  if (nulls != 0) {
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin(),
                     [](std::int32_t before, std::int32_t own) { return std::max(before, own); });
  }
  if (type_ == Type::list) return {nulls, {validity, bytes_of(offsets_, rows + 1)}};
  return {nulls, {validity, bytes_of(offsets_, rows + 1), text_.view()}};
}

void Column::clear() {
  std::fill(is_set_.begin(), is_set_.end(), 0);
  std::fill(words_.begin(), words_.end(), 0);
  std::fill(offsets_.begin(), offsets_.end(), 0);
  end_ = 0;
  text_.clear();
  for (const auto& child : children_) child->clear();
}

}  // namespace shmtrace::output
