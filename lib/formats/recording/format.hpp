// The layout of a recording: a header, then checksummed chunks.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace shmtrace::recording {

inline constexpr std::array<char, 8> kMagic = {'S', 'H', 'M', 'T', 'R', 'R', 'E', 'C'};
inline constexpr std::uint16_t kMajor = 1;
inline constexpr std::uint16_t kMinor = 1;

struct FileHeader {
  std::array<char, 8> magic;
  std::uint16_t major;
  std::uint16_t minor;
  std::uint32_t check;
  /// 0 if the file is only appended to. Otherwise it is a circle of parts of this size, each of
  /// which stands alone and ends in zeros.
  std::uint64_t part_bytes;
  std::uint64_t tsc_rate;  ///< Repeated here, so that events outlive damaged metadata.
};
static_assert(sizeof(FileHeader) == 32);

enum class ChunkKind : std::uint16_t { metadata = 1, events = 2, index = 3, end = 4, outline = 5 };

inline constexpr std::array<char, 4> kChunkMagic = {'\x89', 'C', 'H', 'K'};
inline constexpr std::uint16_t kCompressed = 1;
inline constexpr std::uint16_t kSliced = 2;

struct ChunkHeader {
  std::array<char, 4> magic;
  std::uint32_t check;
  ChunkKind kind;
  std::uint16_t flags;
  std::uint32_t lane;
  std::uint32_t stored_bytes;
  std::uint32_t raw_bytes;
  std::uint64_t sequence;  ///< Orders the chunks of a circular file.
  std::uint64_t payload_checksum;
};
static_assert(sizeof(ChunkHeader) == 40);

inline constexpr std::size_t kEndChunkBytes = sizeof(ChunkHeader) + 8;
/// A writer adds an index chunk once it has written this much since the last.
inline constexpr std::uint64_t kMostUnindexedBytes = 8 << 20;
inline constexpr std::string_view kIndexIsDamaged =
    ": its index is damaged; every event was read without it";
inline constexpr std::size_t kMaxChunkBytes = 16 << 20;
inline constexpr std::uint32_t kMaxLanes = 1 << 14;  ///< Of one process.
inline constexpr std::uint32_t kMaxProcesses = 1 << 12;
inline constexpr std::uint32_t kMaxLanesInAll = 1 << 18;
/// A recorder holds a write lock on this byte, which tells a growing file from a cut one.
inline constexpr long kRecorderLockByte = 0;

/// ChunkHeader::lane names both a process and one of its lanes.
[[nodiscard]] constexpr std::uint32_t file_lane(std::uint32_t process, std::uint32_t lane) {
  return process * kMaxLanes + lane;
}
inline constexpr std::uint32_t kLastFileLane = file_lane(kMaxProcesses, 0) - 1;

[[nodiscard]] bool is_recording(const File& file);

/// The checksum of a header whose `check` is taken as 0.
[[nodiscard]] std::uint32_t check_of(FileHeader header) noexcept;
[[nodiscard]] std::uint32_t check_of(ChunkHeader header) noexcept;

/// The header at `offset`, if there is a whole and valid one.
[[nodiscard]] std::optional<ChunkHeader> read_chunk_header(const File& file, std::uint64_t offset);

struct Payload {
  std::string_view head;  ///< All of it, unless there are slices. Only this goes through zstd.
  std::optional<std::string_view> slices = {};
};

/// Packs and unpacks chunks, reusing its buffers. What it returns lasts until its next call.
class ChunkCodec {
 public:
  ChunkCodec();
  ChunkCodec(const ChunkCodec&) = delete;
  ChunkCodec& operator=(const ChunkCodec&) = delete;
  ~ChunkCodec();

  /// A whole chunk, whose sequence number is set later by stamp().
  [[nodiscard]] std::string& pack(ChunkKind kind, std::uint32_t lane, std::string_view payload);
  void pack(ChunkKind kind, std::uint32_t lane, const Payload& payload, std::string& chunk);
  /// How much of a chunk that would take.
  [[nodiscard]] std::size_t packed_size(std::string_view head) { return compress(head).size(); }
  /// Packs faster, and less tightly.
  void set_hurried(bool is_hurried) noexcept { is_hurried_ = is_hurried; }
  static void stamp(std::string& chunk, std::uint64_t sequence);

  [[nodiscard]] bool is_intact(const File& file, std::uint64_t offset, const ChunkHeader& header);
  /// The payload of the chunk at `offset`. Throws Error with what is wrong with it.
  [[nodiscard]] Payload unpack(const File& file, std::uint64_t offset, const ChunkHeader& header);

 private:
  /// Returns `head` itself if that would save nothing.
  std::string_view compress(std::string_view head);
  std::string_view read_stored(const File& file, std::uint64_t offset, const ChunkHeader& header);

  struct Contexts;
  std::unique_ptr<Contexts> contexts_;
  std::string stored_;
  std::string raw_;
  bool is_hurried_ = false;
};

}  // namespace shmtrace::recording
