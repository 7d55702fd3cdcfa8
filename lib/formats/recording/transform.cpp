#include "formats/recording/transform.hpp"

#include <algorithm>

#include "model/address_map.hpp"

namespace shmtrace::recording {
namespace {

using Column = std::span<std::uint64_t>;

constexpr std::size_t kTimeColumn = 1;

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define SHMTRACE_VECTORIZED [[gnu::target_clones("default", "avx2")]]
#else
#define SHMTRACE_VECTORIZED
#endif

SHMTRACE_VECTORIZED void split_plane(const std::uint64_t* __restrict column, std::size_t count,
                                     unsigned shift, char* __restrict plane) {
  for (std::size_t i = 0; i < count; ++i) plane[i] = static_cast<char>(column[i] >> shift);
}

SHMTRACE_VECTORIZED void join_plane(const char* __restrict plane, std::size_t count, unsigned shift,
                                    std::uint64_t* __restrict column) {
  for (std::size_t i = 0; i < count; ++i) {
    column[i] |= std::uint64_t{static_cast<std::uint8_t>(plane[i])} << shift;
  }
}

/// Returns bits_in_use() of the result.
SHMTRACE_VECTORIZED std::uint64_t xor_neighbours(const std::uint64_t* __restrict column,
                                                 std::size_t count, std::uint64_t* __restrict out) {
  std::uint64_t bits = 0;
  out[0] = column[0];
  for (std::size_t i = 1; i < count; ++i) bits |= out[i] = column[i] ^ column[i - 1];
  return bits;
}

/// After the first word.
SHMTRACE_VECTORIZED std::uint64_t bits_in_use(const std::uint64_t* column, std::size_t count) {
  std::uint64_t bits = 0;
  for (std::size_t i = 1; i < count; ++i) bits |= column[i];
  return bits;
}

/// The first word whole, since it is unlike the rest. Then a mask of the planes that are not all
/// zero, and those planes.
void write_column(Column column, std::uint64_t bits, std::string& out) {
  out += ByteWriter().number(column.front()).bytes();
  column = column.subspan(1);
  if (column.empty()) return;
  const std::size_t mask_at = out.size();
  out.push_back(0);
  for (unsigned plane = 0; plane < 8; ++plane) {
    if (((bits >> (8 * plane)) & 0xff) == 0) continue;
    out[mask_at] = static_cast<char>(out[mask_at] | 1 << plane);
    out.resize(out.size() + column.size());
    split_plane(column.data(), column.size(), 8 * plane, &out[out.size() - column.size()]);
  }
}

void read_column(ByteReader& in, Column column, bool is_xored) {
  const std::uint64_t first = column.front() = in.number();
  const Column rest = column.subspan(1);
  if (rest.empty()) return;
  const auto mask = static_cast<std::uint8_t>(in.take(1)[0]);
  if (mask == 0) {
    std::ranges::fill(rest, is_xored ? first : 0);
    return;
  }
  std::ranges::fill(rest, 0);
  for (unsigned plane = 0; plane < 8; ++plane) {
    if (((mask >> plane) & 1) == 0) continue;
    join_plane(in.take(rest.size()).data(), rest.size(), 8 * plane, rest.data());
  }
  if (!is_xored) return;
  std::uint64_t word = first;
#pragma GCC unroll 4
  for (std::uint64_t& each : rest) each = word ^= each;
}

/// For the few words of a record, for which setting up a vector loop costs more than it saves.
void copy_strided(const std::uint64_t* from, std::size_t from_stride, std::uint64_t* to,
                  std::size_t to_stride, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; ++i) {
    to[i * to_stride] = from[i * from_stride];
    asm("");
  }
}

/// Small steps back, as back-dated events make, stay small.
std::uint64_t zigzag(std::uint64_t delta) noexcept { return delta << 1 ^ (0 - (delta >> 63)); }
std::uint64_t unzigzag(std::uint64_t code) noexcept { return code >> 1 ^ (0 - (code & 1)); }

}  // namespace

void Transform::find_shapes(model::Record records) {
  model::AddressMap<std::uint32_t> index_of(64);
  // By tracepoint, whose next record most often has the same shape. No header is 0.
  std::array<std::pair<std::uint32_t, std::uint32_t>, 256> recent{};
  shapes_.clear();
  order_.resize(records.size() / 2);
  std::uint64_t* order = order_.data();
  model::for_each_record(records, [&](model::Record record) {
    const auto header = static_cast<std::uint32_t>(record[0]);
    auto& [recent_header, index] = recent[header % recent.size()];
    if (recent_header != header) [[unlikely]] {
      const auto [found, is_new] = index_of.try_emplace(header, shapes_.size());
      if (is_new) shapes_.push_back({header});
      recent_header = header;
      index = found->second;
    }
    ++shapes_[index].count;
    *order++ = index;
  });
  order_.resize(static_cast<std::size_t>(order - order_.data()));
}

void Transform::lay_out_columns(std::size_t words) {
  columns_.resize(words);
  std::uint64_t* next = columns_.data();
  for (Shape& shape : shapes_) {
    shape.next_row = next;
    shape.rows_end = next + shape.count;
    next += abi::record_words(shape.header) * shape.count;
  }
}

void Transform::encode(model::Record records, std::string& out) {
  find_shapes(records);
  lay_out_columns(records.size());
  ByteWriter table;
  table.number(shapes_.size());
  for (const Shape& shape : shapes_) table.number(shape.header).number(shape.count);
  out += table.bytes();
  if (shapes_.empty()) return;

  const std::uint64_t* record = records.data();
  std::uint64_t previous_tsc = 0;
  for (const std::uint64_t index : order_) {
    Shape& shape = shapes_[index];
    const std::size_t words = abi::record_words(shape.header);
    const std::size_t stride = shape.count;
    std::uint64_t* row = shape.next_row++;
    row[0] = record[0] >> SHMTRACE_RECORD_OWNER_SHIFT;
    row[stride] = zigzag(record[1] - std::exchange(previous_tsc, record[1]));
    copy_strided(record + 2, 1, row + (words > 2 ? 2 * stride : 0), stride, words - 2);
    record += words;
  }

  write_column(order_, bits_in_use(order_.data(), order_.size()), out);
  for (const Shape& shape : shapes_) {
    const Column differences = Column(order_).first(shape.count);  // Its memory is free by now.
    for (std::size_t word = 0; word < abi::record_words(shape.header); ++word) {
      const Column column(shape.next_row - shape.count + word * shape.count, shape.count);
      if (word == kTimeColumn) {
        write_column(column, bits_in_use(column.data(), column.size()), out);
      } else {
        write_column(differences, xor_neighbours(column.data(), column.size(), differences.data()),
                     out);
      }
    }
  }
}

std::size_t Transform::read_shapes(ByteReader& in) {
  shapes_.assign(in.number(kMaxChunkWords / 2), {});
  std::size_t words = 0;
  std::size_t records = 0;
  for (Shape& shape : shapes_) {
    shape.header = in.number32();
    shape.count = in.number32();
    words += abi::record_words(shape.header) * shape.count;
    records += shape.count;
    if (shape.count == 0 || abi::record_words(shape.header) < 2 || words > kMaxChunkWords) {
      throw Error("its table of records is out of range");
    }
  }
  order_.resize(records);
  return words;
}

void Transform::decode(ByteReader& in, model::Words& out, model::Ledger& ledger) {
  const std::size_t total_words = read_shapes(in);
  if (shapes_.empty()) return;
  lay_out_columns(total_words);
  read_column(in, order_, false);
  for (const Shape& shape : shapes_) {
    for (std::size_t word = 0; word < abi::record_words(shape.header); ++word) {
      read_column(in, {shape.next_row + word * shape.count, shape.count}, word != kTimeColumn);
    }
  }

  const std::size_t start = out.size();
  out.resize(start + total_words);
  std::uint64_t* record = &out[start];
  std::uint64_t tsc = 0;
  const std::span shapes(shapes_);
  for (const std::uint64_t index : order_) {
    if (index >= shapes.size() || shapes[index].next_row == shapes[index].rows_end) [[unlikely]] {
      out.resize(start);
      throw Error("its records do not match their table");
    }
    Shape& shape = shapes[index];
    const std::size_t words = abi::record_words(shape.header);
    const std::size_t stride = shape.count;
    const std::uint64_t* row = shape.next_row++;
    tsc += unzigzag(row[stride]);
    record[0] = row[0] << SHMTRACE_RECORD_OWNER_SHIFT | shape.header;
    record[1] = tsc;
    copy_strided(row + (words > 2 ? 2 * stride : 0), stride, record + 2, 1, words - 2);
    record += words;
  }
  if (std::ranges::all_of(shapes_, model::is_event, &Shape::header)) {
    ledger.add_events(order_.size(), tsc);
  } else {
    ledger.follow(model::Record(out).subspan(start));
  }
}

}  // namespace shmtrace::recording
