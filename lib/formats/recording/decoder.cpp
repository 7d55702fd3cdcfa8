#include "formats/recording/decoder.hpp"

#include <algorithm>
#include <array>

#include "formats/recording/bit_slices.hpp"
#include "formats/recording/rows.hpp"

namespace shmtrace::recording {
namespace {

constexpr const char* kMismatch = "its records do not match their table";

template <class Vector>
void grow_to(Vector& vector, std::size_t size) {
  if (vector.size() < size) vector.resize(size);
}

}  // namespace

std::size_t Decoder::read_shapes() {
  shapes_.clear();
  std::size_t words = 0;
  records_ = 0;
  for (std::uint64_t left = head_.number(kMaxChunkWords / 2); left > 0; --left) {
    const Shape shape{head_.number32(), head_.number32()};
    words += abi::record_words(shape.header) * shape.count;
    records_ += shape.count;
    if (shape.count == 0 || abi::record_words(shape.header) < 2 || words > kMaxChunkWords) {
      throw Error("its table of records is out of range");
    }
    shapes_.push_back(shape);
  }
  return words;
}

void Decoder::make_room_for_planes(std::size_t columns, std::size_t count) {
  // Each plane's padding is overwritten by the next.
  if (slices_) grow_to(unsliced_, 8 * columns * count + kSliceGroupBytes);
  unsliced_bytes_ = 0;
}

std::uint64_t Decoder::read_column(std::size_t count, const std::uint8_t** planes) {
  const auto take_byte = [&] { return static_cast<std::uint8_t>(head_.take(1)[0]); };
  const std::uint64_t first = head_.number();
  const unsigned mask = count > 1 ? take_byte() : 0;
  const unsigned sliced_mask = mask != 0 && slices_ ? take_byte() : 0;
  for (unsigned byte = 0; byte < 8; ++byte) {
    if (((mask >> byte) & 1) == 0) {
      planes[byte] = nullptr;
    } else if (slices_ && ((sliced_mask >> byte) & 1) != 0) {
      std::uint8_t* const plane = &unsliced_[unsliced_bytes_];
      unslice_bits(*slices_, plane, count - 1);
      unsliced_bytes_ += count - 1;
      planes[byte] = plane;
    } else {
      planes[byte] = reinterpret_cast<const std::uint8_t*>(head_.take(count - 1).data());
    }
  }
  return first;
}

void Decoder::read_order() {
  make_room_for_planes(1, records_);
  std::array<const std::uint8_t*, 8> planes{};
  const std::uint64_t first = read_column(records_, planes.data());
  grow_to(order_, records_ + 1);
  order_[records_] = 0;
  order_[0] = static_cast<std::uint16_t>(first);
  const std::span rest(order_.data() + 1, records_ - 1);
  if (planes[0] != nullptr) {
    std::copy_n(planes[0], rest.size(), rest.data());
  } else {
    std::ranges::fill(rest, 0);
  }
  for (std::size_t i = 0; planes[1] != nullptr && i < rest.size(); ++i)
    rest[i] |= static_cast<std::uint16_t>(planes[1][i] << 8);
  std::uint16_t most = 0;
  for (const std::uint16_t index : rest) most = std::max(most, index);
  const bool is_too_wide = std::count(planes.begin() + 2, planes.end(), nullptr) != 6;
  if (is_too_wide || std::max<std::uint64_t>(first, most) >= shapes_.size()) throw Error(kMismatch);
}

void Decoder::read_rows(const Shape& shape, std::uint64_t* rows) {
  constexpr unsigned kOwnerShift = SHMTRACE_RECORD_OWNER_SHIFT;
  const std::size_t words = abi::record_words(shape.header);
  const std::size_t stride = row_words(words);
  make_room_for_planes(words, shape.count);
  planes_.assign(8 * stride, nullptr);
  rows[stride - 1] = 0;
  // The owner is the upper half of its word. The next column replaces what a longer one spills.
  rows[0] = read_column(shape.count, &planes_[kOwnerShift / 8]) << kOwnerShift | shape.header;
  for (std::size_t word = 1; word < words; ++word)
    rows[word] = read_column(shape.count, &planes_[8 * word]);
  join_planes(planes_, rows, shape.count);
  cursors_.push_back({rows, rows + stride * shape.count, words, stride});
}

void Decoder::decode(ByteReader head, std::optional<std::string_view> slices, model::Words& out,
                     model::Ledger& ledger) {
  head_ = head;
  slices_ = slices ? std::optional(ByteReader(*slices)) : std::nullopt;
  const std::size_t words = read_shapes();
  if (shapes_.empty()) return;
  read_order();
  grow_to(rows_, words + records_ + kShortRecordWords);
  cursors_.clear();
  std::uint64_t* rows = rows_.data();
  for (const Shape& shape : shapes_) {
    read_rows(shape, rows);
    rows += cursors_.back().row_words * shape.count;
  }

  const std::size_t start = out.size();
  out.resize(start + words + kShortRecordWords);
  std::uint64_t last_tsc = 0;
  const bool matches =
      interleave_rows({order_.data(), records_ + 1}, cursors_.data(), &out[start], last_tsc);
  out.resize(matches ? start + words : start);
  if (!matches) throw Error(kMismatch);
  if (std::ranges::all_of(shapes_, model::is_event, &Shape::header)) {
    ledger.add_events(records_, last_tsc);
  } else {
    ledger.follow(model::Record(out).subspan(start));
  }
}

}  // namespace shmtrace::recording
