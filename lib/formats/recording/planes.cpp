#include "formats/recording/planes.hpp"

#include <shmtrace/abi/record.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

// Each target costs compile time, and wider vectors would gain nothing: the shuffles work on blocks
// of 16 bytes. Better targets have lower bits.
#if defined(__aarch64__)
#define HWY_DISABLED_TARGETS (HWY_NEON - 1)
#else
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSSE3 | HWY_SSE4 | HWY_RVV)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planes.cpp"
#include <hwy/foreach_target.h>  // Compiles this file again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shmtrace::recording::HWY_NAMESPACE {

using Word = std::uint64_t;
using Byte = std::uint8_t;

HWY_INLINE Byte byte_of(const Word* row, std::size_t index) {
  return static_cast<Byte>(row[index / 8] >> (8 * (index % 8)));
}

void bits_one_by_one(const Word* rows, std::size_t count, std::span<Word> bits) {
  for (std::size_t row = 1; row < count; ++row) {
    for (std::size_t word = 0; word < bits.size(); ++word)
      bits[word] |= rows[row * bits.size() + word] ^ (word == kTimeWord ? 0 : rows[word]);
  }
}

void split_one_by_one(const Word* rows, std::size_t count, std::span<Byte* const> planes) {
  const std::size_t stride = planes.size() / 8;
  for (std::size_t index = 0; index < planes.size(); ++index) {
    if (planes[index] == nullptr) continue;
    for (std::size_t row = 1; row < count; ++row) {
      const Byte above = index / 8 == kTimeWord ? 0 : byte_of(rows + (row - 1) * stride, index);
      planes[index][row - 1] = byte_of(rows + row * stride, index) ^ above;
    }
  }
}

void join_one_by_one(std::span<const Byte* const> planes, Word* rows, std::size_t count) {
  const std::size_t stride = planes.size() / 8;
  for (std::size_t row = 1; row < count; ++row) {
    for (std::size_t word = 0; word < stride; ++word) {
      Word value = word == kTimeWord ? 0 : rows[(row - 1) * stride + word];
      for (std::size_t byte = 0; byte < 8; ++byte) {
        if (const Byte* plane = planes[8 * word + byte])
          value ^= Word{plane[row - 1]} << (8 * byte);
      }
      rows[row * stride + word] = value;
    }
  }
}

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

void bits_in_use(const Word* rows, std::size_t count, std::span<Word> bits) {
  bits_one_by_one(rows, count, bits);
}
void split(const Word* rows, std::size_t count, std::span<Byte* const> planes) {
  split_one_by_one(rows, count, planes);
}
void join(std::span<const Byte* const> planes, Word* rows, std::size_t count) {
  join_one_by_one(planes, rows, count);
}
HWY_INLINE void copy_short_record(const Word* from, Word* to) {
  std::memcpy(to, from, kShortRecordWords * sizeof(Word));
}

#else

namespace hn = hwy::HWY_NAMESPACE;

// A tile is two words of kTileRows rows. Vector i holds row i and, if it has two blocks, row i
// + 16.
constexpr std::size_t kBlock = 16;
constexpr std::size_t kTileRows = HWY_TARGET == HWY_AVX2 ? 2 * kBlock : kBlock;
constexpr hn::CappedTag<Byte, kTileRows> kWide;
constexpr hn::CappedTag<Byte, kBlock> kNarrow;
using Wide = hn::Vec<decltype(kWide)>;
using Narrow = hn::Vec<decltype(kNarrow)>;
using Tile = std::array<Wide, kBlock>;

HWY_INLINE Narrow load_pair(const Word* at) {
  return hn::LoadU(kNarrow, reinterpret_cast<const Byte*>(at));
}
HWY_INLINE void store_pair(Narrow pair, Word* at) {
  hn::StoreU(pair, kNarrow, reinterpret_cast<Byte*>(at));
}

#if HWY_TARGET == HWY_AVX2
HWY_INLINE Wide widen(Narrow lower, Narrow upper) { return hn::Combine(kWide, upper, lower); }
HWY_INLINE Narrow lower_block(Wide both) { return hn::LowerHalf(kNarrow, both); }
HWY_INLINE Wide load_rows(const Word* at, std::size_t stride) {
  return widen(load_pair(at), load_pair(at + kBlock * stride));
}
HWY_INLINE void store_rows(Wide both, Word* at, std::size_t stride) {
  store_pair(lower_block(both), at);
  store_pair(hn::UpperHalf(kNarrow, both), at + kBlock * stride);
}
#else
HWY_INLINE Wide widen(Narrow lower, Narrow /*upper*/) { return lower; }
HWY_INLINE Narrow lower_block(Wide only) { return only; }
HWY_INLINE Wide load_rows(const Word* at, std::size_t /*stride*/) { return load_pair(at); }
HWY_INLINE void store_rows(Wide only, Word* at, std::size_t /*stride*/) { store_pair(only, at); }
#endif

/// The bits of words `word` and `word` + 1 that are XORed with those above them.
HWY_INLINE Narrow xored_bits(std::size_t word) {
  static constexpr std::array<Word, 3> kMasks = {UINT64_MAX, UINT64_MAX, 0};
  return load_pair(&kMasks[word + 1 == kTimeWord ? 1 : 0]);
}

/// Four perfect shuffles swap the rows and columns of 16 by 16 bytes.
HWY_INLINE void transpose(Tile& tile) {
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    const Tile before = tile;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBlock / 2; ++i) {
      tile[2 * i] = hn::InterleaveLower(kWide, before[i], before[i + kBlock / 2]);
      tile[2 * i + 1] = hn::InterleaveUpper(kWide, before[i], before[i + kBlock / 2]);
    }
  }
}

void bits_in_use(const Word* rows, std::size_t count, std::span<Word> bits) {
  constexpr std::size_t kRowsInCache = 128;
  const std::size_t stride = bits.size();
  for (std::size_t start = 1; start < count; start += kRowsInCache) {
    const std::size_t end = std::min(start + kRowsInCache, count);
    for (std::size_t word = 0; word < stride; word += 2) {
      const Narrow first = hn::And(load_pair(rows + word), xored_bits(word));
      // Two sums, so that neither waits for the other. With an odd count they share a row.
      const std::size_t half = (end - start + 1) / 2;
      const Word* const lower = rows + start * stride + word;
      const Word* const upper = rows + (end - half) * stride + word;
      Narrow seen = load_pair(&bits[word]);
      Narrow also_seen = seen;
#pragma GCC unroll 4
      for (std::size_t at = 0; at < half * stride; at += stride) {
        seen = hn::Or(seen, hn::Xor(load_pair(lower + at), first));
        also_seen = hn::Or(also_seen, hn::Xor(load_pair(upper + at), first));
      }
      store_pair(hn::Or(seen, also_seen), &bits[word]);
    }
  }
}

/// Steps a pointer in its register. A compiler would keep sixteen of them on the stack instead.
template <class T>
HWY_INLINE T* step(T*& row, std::size_t stride) {
  row += stride;
  asm("" : "+r"(row));
  return row;
}

template <bool kHasTime>
HWY_INLINE Wide without_time(Wide pairs) {
  return kHasTime ? hn::And(pairs, widen(xored_bits(0), xored_bits(0))) : pairs;
}

/// `row` is the one above the tile, and `done` the tile's place in the planes.
template <bool kHasTime>
HWY_NOINLINE void split_tile(const Word* row, std::size_t stride, Byte* const* planes,
                             std::size_t done) {
  Wide previous = load_rows(row, stride);
  Tile tile;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kBlock; ++i) {
    const Wide pairs = load_rows(step(row, stride), stride);
    tile[i] = hn::Xor(pairs, without_time<kHasTime>(previous));
    previous = pairs;
  }
  transpose(tile);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (HWY_UNLIKELY(planes[i] != nullptr)) hn::StoreU(tile[i], kWide, planes[i] + done);
  }
}

template <bool kHasTime>
HWY_NOINLINE void join_tile(const Byte* const* planes, std::size_t done, Word* row,
                            std::size_t stride) {
  Tile tile;
  const Narrow above = load_pair(row);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kBlock; ++i) {
    tile[i] = hn::Zero(kWide);
    if (HWY_UNLIKELY(planes[i] != nullptr)) tile[i] = hn::LoadU(kWide, planes[i] + done);
  }
  transpose(tile);
  // A second block starts from the row with which the first ends.
  Narrow all = above;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kBlock; ++i) all = hn::Xor(all, lower_block(tile[i]));
  Wide pairs = widen(above, all);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kBlock; ++i) {
    pairs = hn::Xor(tile[i], without_time<kHasTime>(pairs));
    store_rows(pairs, step(row, stride), stride);
  }
}

HWY_NOINLINE void repeat_tile(Word* row, std::size_t stride) {
  const Narrow above = load_pair(row);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kTileRows; ++i) store_pair(above, step(row, stride));
}

/// Calls `visit(word, done, has_planes)` for each tile, in the order that suits the cache.
template <class Plane, class Visit>
HWY_INLINE void for_each_tile(std::span<Plane const> planes, std::size_t count, Visit visit) {
  const std::size_t stride = planes.size() / 8;
  std::array<bool, (SHMTRACE_RECORD_WORDS_MASK + 1) / 2> has_planes;
  for (std::size_t word = 0; word < stride; word += 2) {
    has_planes[word / 2] = std::ranges::count(planes.subspan(8 * word, kBlock), nullptr) != kBlock;
  }
  for (std::size_t done = 0; done < count - 1; done += kTileRows) {
    done = std::min(done, count - 1 - kTileRows);  // The last tile overlaps the one before.
    for (std::size_t word = 0; word < stride; word += 2) visit(word, done, has_planes[word / 2]);
  }
}

void split(const Word* rows, std::size_t count, std::span<Byte* const> planes) {
  if (count <= kTileRows) return split_one_by_one(rows, count, planes);
  const std::size_t stride = planes.size() / 8;
  for_each_tile(planes, count, [&](std::size_t word, std::size_t done, bool has_planes) HWY_ATTR {
    const Word* const above = rows + done * stride + word;
    if (!has_planes) return;
    word == 0 ? split_tile<true>(above, stride, planes.data(), done)
              : split_tile<false>(above, stride, &planes[8 * word], done);
  });
}

void join(std::span<const Byte* const> planes, Word* rows, std::size_t count) {
  if (count <= kTileRows) return join_one_by_one(planes, rows, count);
  const std::size_t stride = planes.size() / 8;
  for_each_tile(planes, count, [&](std::size_t word, std::size_t done, bool has_planes) HWY_ATTR {
    Word* const above = rows + done * stride + word;
    if (word == 0) return join_tile<true>(planes.data(), done, above, stride);
    has_planes ? join_tile<false>(&planes[8 * word], done, above, stride)
               : repeat_tile(above, stride);
  });
}

HWY_INLINE void copy_short_record(const Word* from, Word* to) {
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kShortRecordWords; at += kTileRows / sizeof(Word)) {
    hn::StoreU(hn::LoadU(kWide, reinterpret_cast<const Byte*>(from + at)), kWide,
               reinterpret_cast<Byte*>(to + at));
  }
}

#endif

bool interleave(std::span<const std::uint16_t> order, RowCursor* cursors, Word* out,
                Word& last_tsc) {
  Word tsc = 0;
  RowCursor* next = cursors + order[0];
  for (std::size_t index = 1; index < order.size(); ++index) {
    RowCursor& cursor = *std::exchange(next, cursors + order[index]);
    const Word* const row = cursor.next;
    const std::size_t words = cursor.record_words;
    if (HWY_UNLIKELY(row == cursor.end)) return false;
    tsc += unzigzag(row[kTimeWord]);
    cursor.next = row + cursor.row_words;
    copy_short_record(row, out);
    for (std::size_t at = kShortRecordWords; HWY_UNLIKELY(at < words); at += kShortRecordWords)
      copy_short_record(row + at, out + at);
    out[kTimeWord] = tsc;
    out += words;
  }
  last_tsc = tsc;
  return true;
}

}  // namespace shmtrace::recording::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shmtrace::recording {

namespace {

struct Kernels {
  decltype(&HWY_STATIC_DISPATCH(bits_in_use)) bits_in_use;
  decltype(&HWY_STATIC_DISPATCH(split)) split;
  decltype(&HWY_STATIC_DISPATCH(join)) join;
  decltype(&HWY_STATIC_DISPATCH(interleave)) interleave;
};

/// Highway's own dispatch is in its shared library, whose constructor spends 4 ms of every command
/// on calibrating a timer. On AArch64 the baseline is NEON.
Kernels choose_kernels([[maybe_unused]] bool is_limited) noexcept {
#if HWY_TARGETS & HWY_AVX2
  __builtin_cpu_init();
  if (!is_limited && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return {N_AVX2::bits_in_use, N_AVX2::split, N_AVX2::join, N_AVX2::interleave};
#endif
  return {HWY_STATIC_DISPATCH(bits_in_use), HWY_STATIC_DISPATCH(split), HWY_STATIC_DISPATCH(join),
          HWY_STATIC_DISPATCH(interleave)};
}

Kernels& kernels() noexcept {
  static Kernels chosen = choose_kernels(false);
  return chosen;
}

}  // namespace

void limit_to_baseline(bool is_limited) noexcept { kernels() = choose_kernels(is_limited); }

void find_bits_in_use(const std::uint64_t* rows, std::size_t count, std::span<std::uint64_t> bits) {
  std::ranges::fill(bits, 0);
  kernels().bits_in_use(rows, count, bits);
}

void split_into_planes(const std::uint64_t* rows, std::size_t count,
                       std::span<std::uint8_t* const> planes) {
  kernels().split(rows, count, planes);
}

void join_planes(std::span<const std::uint8_t* const> planes, std::uint64_t* rows,
                 std::size_t count) {
  kernels().join(planes, rows, count);
}

bool interleave_rows(std::span<const std::uint16_t> order, RowCursor* cursors, std::uint64_t* out,
                     std::uint64_t& last_tsc) {
  return kernels().interleave(order, cursors, out, last_tsc);
}

}  // namespace shmtrace::recording
#endif
