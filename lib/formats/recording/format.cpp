#include "formats/recording/format.hpp"

#include <xxhash.h>
#include <zstd.h>

#include <cstring>

#include "base/bytes.hpp"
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
                        header.check == check_of(header) && header.lane <= kLastFileLane &&
                        header.stored_bytes <= kMaxChunkBytes && header.raw_bytes <= kMaxChunkBytes;
  return is_valid ? std::optional(header) : std::nullopt;
}

/// Each is made when it is first needed, since most codecs work in one direction.
struct ChunkCodec::Contexts {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> packing{nullptr, ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> unpacking{nullptr, ZSTD_freeDCtx};
};

ChunkCodec::ChunkCodec() : contexts_(std::make_unique<Contexts>()) {}
ChunkCodec::~ChunkCodec() = default;

std::string_view ChunkCodec::compress(std::string_view head) {
  if (!contexts_->packing) {
    contexts_->packing.reset(ZSTD_createCCtx());
    if (!contexts_->packing) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(contexts_->packing.get(), ZSTD_c_minMatch, kShortestMatch);
    ZSTD_CCtx_setParameter(contexts_->packing.get(), ZSTD_c_hashLog, kHashTableBits);
  }
  raw_.resize(std::max(raw_.size(), ZSTD_compressBound(head.size())));
  ZSTD_CCtx* context = contexts_->packing.get();
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, is_hurried_ ? kHurriedLevel : kLevel);
  const std::size_t packed =
      ZSTD_compress2(context, raw_.data(), raw_.size(), head.data(), head.size());
  return ZSTD_isError(packed) == 0 && packed < head.size() ? std::string_view(raw_.data(), packed)
                                                           : head;
}

void ChunkCodec::pack(ChunkKind kind, std::uint32_t lane, const Payload& payload,
                      std::string& chunk) {
  const std::string_view head = compress(payload.head);
  ChunkHeader header{kChunkMagic, 0, kind, 0, lane, 0, 0, 0, 0};
  if (head.size() < payload.head.size()) header.flags |= kCompressed;
  chunk.assign(sizeof header, '\0');
  if (payload.slices) {
    header.flags |= kSliced;
    chunk.append(ByteWriter().number(payload.slices->size()).bytes()).append(*payload.slices);
  }
  chunk.append(head);
  header.stored_bytes = static_cast<std::uint32_t>(chunk.size() - sizeof header);
  header.raw_bytes = static_cast<std::uint32_t>(payload.head.size());
  header.payload_checksum = XXH3_64bits(chunk.data() + sizeof header, header.stored_bytes);
  std::memcpy(chunk.data(), &header, sizeof header);
}

std::string& ChunkCodec::pack(ChunkKind kind, std::uint32_t lane, std::string_view payload) {
  pack(kind, lane, Payload{payload}, stored_);
  return stored_;
}

void ChunkCodec::stamp(std::string& chunk, std::uint64_t sequence) {
  ChunkHeader header{};
  std::memcpy(&header, chunk.data(), sizeof header);
  header.sequence = sequence;
  header.check = check_of(header);
  std::memcpy(chunk.data(), &header, sizeof header);
}

std::string_view ChunkCodec::read_stored(const File& file, std::uint64_t offset,
                                         const ChunkHeader& header) {
  stored_.resize(std::max<std::size_t>(stored_.size(), header.stored_bytes));
  return {stored_.data(),
          file.read_at(offset + sizeof header, stored_.data(), header.stored_bytes)};
}

bool ChunkCodec::is_intact(const File& file, std::uint64_t offset, const ChunkHeader& header) {
  const std::string_view stored = read_stored(file, offset, header);
  return stored.size() == header.stored_bytes &&
         XXH3_64bits(stored.data(), stored.size()) == header.payload_checksum;
}

Payload ChunkCodec::unpack(const File& file, std::uint64_t offset, const ChunkHeader& header) {
  if (!is_intact(file, offset, header)) throw Error("fails its checksum");
  if ((header.flags & ~(kCompressed | kSliced)) != 0)
    throw Error("has a flag that only a newer shmtrace knows");
  Payload payload{{stored_.data(), header.stored_bytes}};
  if ((header.flags & kSliced) != 0) {
    const std::string_view slices = ByteReader(payload.head).text();
    payload.slices = slices;
    payload.head.remove_prefix(static_cast<std::size_t>(slices.data() - stored_.data()) +
                               slices.size());
  }
  if ((header.flags & kCompressed) == 0) return payload;
  if (!contexts_->unpacking) contexts_->unpacking.reset(ZSTD_createDCtx());
  if (!contexts_->unpacking) throw std::bad_alloc();
  raw_.resize(std::max<std::size_t>(raw_.size(), header.raw_bytes));
  if (ZSTD_decompressDCtx(contexts_->unpacking.get(), raw_.data(), header.raw_bytes,
                          payload.head.data(), payload.head.size()) != header.raw_bytes) {
    throw Error("does not decompress");
  }
  payload.head = {raw_.data(), header.raw_bytes};
  return payload;
}

}  // namespace shmtrace::recording
