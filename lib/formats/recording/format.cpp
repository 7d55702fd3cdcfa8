#include "formats/recording/format.hpp"

#include <xxhash.h>
#include <zstd.h>

#include <cstring>

#include "base/error.hpp"

namespace shmtrace::recording {
namespace {

constexpr int kLevel = 1;
constexpr int kHurriedLevel = -5;
/// Byte planes are full of short matches by chance, which cost more time than they save space.
constexpr int kShortestMatch = 7;
constexpr int kHashTableBits = 10;

template <class Header>
std::uint32_t check_without_check(Header header) noexcept {
  header.check = 0;
  return static_cast<std::uint32_t>(XXH3_64bits(&header, sizeof header));
}

}  // namespace

bool is_recording(const File& file) {
  std::array<char, kMagic.size()> magic{};
  return file.read_value(0, magic) && magic == kMagic;
}

std::uint32_t check_of(FileHeader header) noexcept { return check_without_check(header); }
std::uint32_t check_of(ChunkHeader header) noexcept { return check_without_check(header); }

std::optional<ChunkHeader> read_chunk_header(const File& file, std::uint64_t offset) {
  ChunkHeader header{};
  const bool is_valid = file.read_value(offset, header) && header.magic == kChunkMagic &&
                        header.check == check_of(header) && header.lane < kMaxLanes &&
                        header.stored_bytes <= kMaxChunkBytes && header.raw_bytes <= kMaxChunkBytes;
  return is_valid ? std::optional(header) : std::nullopt;
}

struct ChunkCodec::Contexts {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> packing{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> unpacking{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

ChunkCodec::ChunkCodec() : contexts_(std::make_unique<Contexts>()) {
  if (!contexts_->packing || !contexts_->unpacking) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(contexts_->packing.get(), ZSTD_c_minMatch, kShortestMatch);
  ZSTD_CCtx_setParameter(contexts_->packing.get(), ZSTD_c_hashLog, kHashTableBits);
}
ChunkCodec::~ChunkCodec() = default;

std::string& ChunkCodec::pack(ChunkKind kind, std::uint32_t lane, std::string_view payload) {
  ChunkHeader header{kChunkMagic, 0, kind, kCompressed, lane, 0, 0, 0, 0};
  raw_.resize(std::max(raw_.size(), ZSTD_compressBound(payload.size())));
  ZSTD_CCtx* context = contexts_->packing.get();
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, is_hurried_ ? kHurriedLevel : kLevel);
  const std::size_t packed =
      ZSTD_compress2(context, raw_.data(), raw_.size(), payload.data(), payload.size());
  std::string_view stored = payload;
  if (ZSTD_isError(packed) == 0 && packed < payload.size()) {
    stored = {raw_.data(), packed};
  } else {
    header.flags = 0;
  }
  header.stored_bytes = static_cast<std::uint32_t>(stored.size());
  header.raw_bytes = static_cast<std::uint32_t>(payload.size());
  header.payload_checksum = XXH3_64bits(stored.data(), stored.size());
  return stored_.assign(reinterpret_cast<const char*>(&header), sizeof header).append(stored);
}

void ChunkCodec::stamp(std::string& chunk, std::uint64_t sequence) {
  ChunkHeader header{};
  std::memcpy(&header, chunk.data(), sizeof header);
  header.sequence = sequence;
  header.check = check_of(header);
  std::memcpy(chunk.data(), &header, sizeof header);
}

bool ChunkCodec::is_intact(const File& file, std::uint64_t offset, const ChunkHeader& header) {
  stored_.resize(header.stored_bytes);
  return file.read_at(offset + sizeof header, stored_.data(), stored_.size()) == stored_.size() &&
         XXH3_64bits(stored_.data(), stored_.size()) == header.payload_checksum;
}

std::string_view ChunkCodec::unpack(const File& file, std::uint64_t offset,
                                    const ChunkHeader& header) {
  if (!is_intact(file, offset, header)) throw Error("fails its checksum");
  if ((header.flags & ~kCompressed) != 0)
    throw Error("has a flag that only a newer shmtrace knows");
  if (header.flags == 0) return stored_;
  raw_.resize(std::max<std::size_t>(raw_.size(), header.raw_bytes));
  if (ZSTD_decompressDCtx(contexts_->unpacking.get(), raw_.data(), header.raw_bytes, stored_.data(),
                          stored_.size()) != header.raw_bytes) {
    throw Error("does not decompress");
  }
  return {raw_.data(), header.raw_bytes};
}

}  // namespace shmtrace::recording
