#include "formats/recording/directory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/bytes.hpp"

namespace shmtrace::recording {
namespace {

constexpr std::size_t kScanBytes = 64 << 10;

struct Found {
  std::uint64_t sequence;
  std::uint64_t offset;
  std::uint32_t lane;
  ChunkKind kind;
};

void add(Directory& directory, ChunkKind kind, std::uint32_t lane, std::uint64_t offset) {
  if (kind == ChunkKind::metadata) directory.metadata.push_back(offset);
  if (kind != ChunkKind::events) return;
  if (lane >= directory.lanes.size()) directory.lanes.resize(lane + 1);
  directory.lanes[lane].push_back(offset);
}

std::string_view unpack_kind(const File& file, ChunkCodec& codec, std::uint64_t offset,
                             ChunkKind kind) {
  const auto header = read_chunk_header(file, offset);
  if (!header || header->kind != kind) throw Error("is missing");
  return codec.unpack(file, offset, *header);
}

/// Index chunks are linked backwards from the end mark. Throws Error if any link is bad.
Directory read_index(const File& file) {
  ChunkCodec codec;
  std::uint64_t limit = file.size() - sizeof(ChunkHeader) - sizeof(std::uint64_t);
  std::uint64_t offset = 0;
  unpack_kind(file, codec, limit, ChunkKind::end)
      .copy(reinterpret_cast<char*>(&offset), sizeof offset);
  std::vector<std::uint64_t> pieces;
  do {
    if (offset >= limit) throw Error("does not lead backwards");
    pieces.push_back(limit = offset);
    offset = ByteReader(unpack_kind(file, codec, offset, ChunkKind::index)).number();
  } while (offset != 0);

  Directory directory;
  directory.is_finished = true;
  std::uint64_t least = sizeof(FileHeader);
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    ByteReader in(unpack_kind(file, codec, *piece, ChunkKind::index));
    in.number();
    for (std::uint64_t at = 0; !in.at_end(); least = at + sizeof(ChunkHeader)) {
      const auto kind = static_cast<ChunkKind>(in.number(UINT16_MAX));
      const auto lane = static_cast<std::uint32_t>(in.number(kMaxLanes - 1));
      at += in.number(*piece);
      if (at < least || at >= *piece) throw Error("is out of order");
      add(directory, kind, lane, at);
    }
  }
  return directory;
}

struct Skip {
  std::uint64_t end;
  bool is_all_zeros;
};

/// Looks for the next valid header, or the file's end.
Skip skip_to_next_chunk(const File& file, std::uint64_t from, std::uint64_t size) {
  bool is_all_zeros = true;
  for (std::uint64_t at = from; at < size; at += kScanBytes) {
    const std::string bytes = file.read_string(at, kScanBytes);
    const std::size_t first_set = bytes.find_first_not_of('\0');
    for (std::size_t hit = 0; (hit = bytes.find(kChunkMagic[0], hit)) != std::string::npos; ++hit) {
      const std::string_view start = std::string_view(bytes).substr(hit, kChunkMagic.size());
      if (at + hit > from && start == std::string_view(kChunkMagic.data(), start.size()) &&
          read_chunk_header(file, at + hit)) {
        return {at + hit, is_all_zeros && first_set == hit};
      }
    }
    is_all_zeros = is_all_zeros && first_set == std::string::npos;
  }
  return {size, is_all_zeros};
}

Directory walk(const File& file, std::uint64_t part_bytes, model::Problems& problems) {
  const bool is_growing = is_byte_locked(file.fd(), kRecorderLockByte);
  const std::uint64_t size = file.size();
  std::vector<Found> found;
  ChunkCodec codec;
  for (std::uint64_t at = sizeof(FileHeader); at < size;) {
    const auto header = read_chunk_header(file, at);
    const std::uint64_t end = header ? at + sizeof *header + header->stored_bytes : UINT64_MAX;
    // If no chunk follows, bytes may be missing from this one, and its length leads astray.
    bool is_good = end == size || (end < size && read_chunk_header(file, end));
    if (header && end < size && !is_good) is_good = codec.is_intact(file, at, *header);
    if (header && is_good) {
      found.push_back({header->sequence, at, header->lane, header->kind});
      at = end;
      continue;
    }
    const Skip skip = skip_to_next_chunk(file, at, size);
    if (!is_growing && (!skip.is_all_zeros || part_bytes == 0)) {
      problems.damage(fmt::format("{}: the chunk at byte {} is {}; skipped {} bytes{}", file.name(),
                                  at, skip.end == size ? "cut short or damaged" : "damaged",
                                  skip.end - at, skip.end == size ? "" : " and continued"));
    }
    at = skip.end;
  }

  std::ranges::stable_sort(found, {}, &Found::sequence);
  Directory directory;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Found& chunk = found[i];
    directory.is_finished = chunk.kind == ChunkKind::end;
    directory.last_sequence = chunk.sequence;
    if (i > 0 && chunk.sequence == found[i - 1].sequence) continue;
    if (i > 0 && chunk.sequence != found[i - 1].sequence + 1 && !is_growing &&
        !problems.is_damaged()) {
      problems.damage(
          fmt::format("{}: chunks are missing before byte {}; their events count as lost",
                      file.name(), chunk.offset));
    }
    add(directory, chunk.kind, chunk.lane, chunk.offset);
    if (chunk.kind == ChunkKind::index || chunk.kind == ChunkKind::end) {
      const auto header = read_chunk_header(file, chunk.offset);
      if (header && !codec.is_intact(file, chunk.offset, *header)) {
        problems.damage(file.name() + ": its index is damaged; every event was read without it");
      }
    }
  }
  return directory;
}

}  // namespace

Directory read_directory(const File& file, std::uint64_t part_bytes, model::Problems& problems) {
  try {
    if (part_bytes == 0) return read_index(file);
  } catch (const Error&) {
    return walk(file, part_bytes, problems);  // It reports whatever is wrong.
  }
  return walk(file, part_bytes, problems);
}

}  // namespace shmtrace::recording
