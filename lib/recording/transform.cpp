#include "recording/transform.hpp"

#include <algorithm>
#include <numeric>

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

/// The first word whole, since it is unlike the rest. Then a mask of the planes that are not all
/// zero, and those planes.
void write_column(Column column, std::string& out) {
  out += ByteWriter().number(column.front()).bytes();
  column = column.subspan(1);
  if (column.empty()) return;
  const std::uint64_t bits = std::reduce(column.begin(), column.end(), 0ULL, std::bit_or());
  const std::size_t mask_at = out.size();
  out.push_back(0);
  for (unsigned plane = 0; plane < 8; ++plane) {
    if (((bits >> (8 * plane)) & 0xff) == 0) continue;
    out[mask_at] = static_cast<char>(out[mask_at] | 1 << plane);
    out.resize(out.size() + column.size());
    split_plane(column.data(), column.size(), 8 * plane, &out[out.size() - column.size()]);
  }
}

void read_column(ByteReader& in, Column column) {
  column.front() = in.number();
  column = column.subspan(1);
  if (column.empty()) return;
  std::ranges::fill(column, 0);
  const auto mask = static_cast<std::uint8_t>(in.take(1)[0]);
  for (unsigned plane = 0; plane < 8; ++plane) {
    if (((mask >> plane) & 1) == 0) continue;
    join_plane(in.take(column.size()).data(), column.size(), 8 * plane, column.data());
  }
}

/// Small steps back, as back-dated events make, stay small.
std::uint64_t zigzag(std::uint64_t delta) noexcept { return delta << 1 ^ (0 - (delta >> 63)); }
std::uint64_t unzigzag(std::uint64_t code) noexcept { return code >> 1 ^ (0 - (code & 1)); }

}  // namespace

void Transform::find_shapes(model::Record records) {
  model::AddressMap<std::uint32_t> index_of(64);
  shapes_.clear();
  order_.clear();
  model::for_each_record(records, [&](model::Record record) {
    const auto header = static_cast<std::uint32_t>(record[0]);
    auto found = index_of.find(header);
    if (found == index_of.end()) {
      found = index_of.emplace(header, shapes_.size()).first;
      shapes_.push_back({header});
    }
    ++shapes_[found->second].count;
    order_.push_back(found->second);
  });
}

void Transform::lay_out_columns(std::size_t words) {
  columns_.resize(words);
  std::uint64_t* next = columns_.data();
  for (Shape& shape : shapes_) {
    shape.next_row = next;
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
    for (std::size_t word = 2; word < words; ++word) row[word * stride] = record[word];
    record += words;
  }

  write_column(order_, out);
  for (const Shape& shape : shapes_) {
    for (std::size_t word = 0; word < abi::record_words(shape.header); ++word) {
      const Column column(shape.next_row - shape.count + word * shape.count, shape.count);
      if (word != kTimeColumn) {
        for (std::size_t i = column.size() - 1; i > 0; --i) column[i] ^= column[i - 1];
      }
      write_column(column, out);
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

void Transform::decode(ByteReader& in, model::Words& out) {
  const std::size_t total_words = read_shapes(in);
  if (shapes_.empty()) return;
  lay_out_columns(total_words);
  read_column(in, order_);
  std::vector<std::uint32_t> uses(shapes_.size());
  for (const std::uint64_t index : order_) {
    if (index >= shapes_.size() || ++uses[index] > shapes_[index].count) {
      throw Error("its records do not match their table");
    }
  }
  for (const Shape& shape : shapes_) {
    for (std::size_t word = 0; word < abi::record_words(shape.header); ++word) {
      const Column column(shape.next_row + word * shape.count, shape.count);
      read_column(in, column);
      if (word != kTimeColumn) {
        std::inclusive_scan(column.begin(), column.end(), column.begin(), std::bit_xor());
      }
    }
  }

  out.resize(out.size() + total_words);
  std::uint64_t* record = &out[out.size() - total_words];
  std::uint64_t tsc = 0;
  for (const std::uint64_t index : order_) {
    Shape& shape = shapes_[index];
    const std::size_t words = abi::record_words(shape.header);
    const std::size_t stride = shape.count;
    const std::uint64_t* row = shape.next_row++;
    tsc += unzigzag(row[stride]);
    record[0] = row[0] << SHMTRACE_RECORD_OWNER_SHIFT | shape.header;
    record[1] = tsc;
    for (std::size_t word = 2; word < words; ++word) record[word] = row[word * stride];
    record += words;
  }
}

}  // namespace shmtrace::recording
