#include "formats/recording/directory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/bytes.hpp"
#include "base/sparse.hpp"

namespace shmtrace::recording {
namespace {

constexpr std::size_t kScanBytes = 64 << 10;
constexpr std::string_view kMagicText(kChunkMagic.data(), kChunkMagic.size());

struct Found {
  std::uint64_t sequence;
  std::uint64_t offset;
  std::uint32_t lane;
  ChunkKind kind;
};

void add(const File& file, Directory& directory, ChunkKind kind, std::uint32_t place,
         std::uint64_t offset) {
  const std::size_t lane = place % kMaxLanes;
  directory.processes.resize(
      std::max<std::size_t>(directory.processes.size(), place / kMaxLanes + 1));
  Directory::Process& process = directory.processes[place / kMaxLanes];
  if (kind == ChunkKind::metadata) process.metadata.push_back(offset);
  if (kind != ChunkKind::events) return;
  if (lane >= process.lanes.size()) {
    directory.lane_count += lane + 1 - process.lanes.size();
    if (directory.lane_count > kMaxLanesInAll)
      throw Error(fmt::format("{} has more than {} rings, which is the limit", file.name(),
                              kMaxLanesInAll));
    process.lanes.resize(lane + 1);
  }
  process.lanes[lane].push_back(offset);
}

ChunkHeader require_chunk(const File& file, std::uint64_t offset, ChunkKind kind) {
  const auto header = read_chunk_header(file, offset);
  if (!header || header->kind != kind) throw Error("is missing");
  return *header;
}

/// Reads the index chunks, which are linked backwards from the one at `last`. Returns that one's
/// header. Throws Error if any link is bad, or if the chunks have moved since they were written.
ChunkHeader read_index(const File& file, std::uint64_t last, Directory& directory) {
  ChunkCodec codec;
  std::vector<std::pair<std::uint64_t, std::string>> pieces;
  std::uint64_t offset = last;
  do {
    if (!pieces.empty() && offset >= pieces.back().first) throw Error("does not lead backwards");
    const ChunkHeader header = require_chunk(file, offset, ChunkKind::index);
    offset = ByteReader(pieces.emplace_back(offset, codec.unpack(file, offset, header).head).second)
                 .number();
  } while (offset != 0);

  std::uint64_t newest = 0;
  for (; !pieces.empty(); pieces.pop_back()) {
    const auto& [piece, payload] = pieces.back();
    ByteReader in(payload);
    in.number();
    for (std::uint64_t at = 0; !in.at_end(); newest = at) {
      const auto kind = static_cast<ChunkKind>(in.number(UINT16_MAX));
      const auto lane = static_cast<std::uint32_t>(in.number(kLastFileLane));
      at += in.number(piece);
      const std::uint64_t least = newest == 0 ? sizeof(FileHeader) : newest + sizeof(ChunkHeader);
      if (at < least || at >= piece) throw Error("is out of order");
      add(file, directory, kind, lane, at);
      if (kind == ChunkKind::outline) directory.outlines.push_back(at);
    }
  }
  // In format 1.0 the last index chunk may be empty, and then follows the one before.
  std::uint64_t end = newest;
  for (int step = 0; step < 2 && end < last; ++step) {
    const auto header = read_chunk_header(file, end);
    if (!header || (step == 1 && header->kind != ChunkKind::index)) break;
    end += sizeof *header + header->stored_bytes;
  }
  if (end != last) throw Error("has moved");
  return require_chunk(file, last, ChunkKind::index);
}

/// The last index chunk of a file without an end mark, if there is one near its end.
std::optional<std::uint64_t> find_last_index(const File& file, std::uint64_t size) {
  constexpr std::uint64_t kFarthest = kMostUnindexedBytes + (2 << 20);
  for (std::uint64_t end = size; end > sizeof(FileHeader) && size - end < kFarthest;) {
    const std::uint64_t start = end - std::min<std::uint64_t>(end, kScanBytes);
    const std::string bytes = file.read_string(start, end - start + sizeof(ChunkHeader));
    std::optional<std::uint64_t> found;
    for (std::size_t hit = 0; (hit = bytes.find(kMagicText, hit)) < end - start; ++hit) {
      const auto header = read_chunk_header(file, start + hit);
      if (header && header->kind == ChunkKind::index &&
          start + hit + sizeof *header + header->stored_bytes <= size) {
        found = start + hit;
      }
    }
    if (found) return found;
    end = start;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> index_named_by_end_mark(const File& file, std::uint64_t size) {
  if (size < sizeof(FileHeader) + kEndChunkBytes) return std::nullopt;
  const auto header = read_chunk_header(file, size - kEndChunkBytes);
  if (!header || header->kind != ChunkKind::end) return std::nullopt;
  std::uint64_t offset = 0;
  ChunkCodec()
      .unpack(file, size - kEndChunkBytes, *header)
      .head.copy(reinterpret_cast<char*>(&offset), sizeof offset);
  return offset;
}

struct Skip {
  std::uint64_t end;
  bool is_all_zeros;
};

/// Looks for the next valid header, or the file's end.
Skip skip_to_next_chunk(const File& file, std::uint64_t from, std::uint64_t size) {
  bool is_all_zeros = true;
  for (std::uint64_t at = from; (at = next_data(file, at, size).begin) < size; at += kScanBytes) {
    const std::string bytes = file.read_string(at, kScanBytes);
    const std::size_t first_set = bytes.find_first_not_of('\0');
    for (std::size_t hit = 0; (hit = bytes.find(kChunkMagic[0], hit)) != std::string::npos; ++hit) {
      const std::string_view start = std::string_view(bytes).substr(hit, kChunkMagic.size());
      if (at + hit > from && kMagicText.starts_with(start) && read_chunk_header(file, at + hit)) {
        return {at + hit, is_all_zeros && first_set == hit};
      }
    }
    is_all_zeros = is_all_zeros && first_set == std::string::npos;
  }
  return {size, is_all_zeros};
}

bool starts_recording(const File& file, std::uint64_t offset) {
  FileHeader header{};
  return offset != 0 && file.read_value(offset, header) && header.magic == kMagic &&
         header.check == check_of(header);
}

/// The chunks from `at` on, up to the file's end or the start of another recording.
std::vector<Found> find_chunks(const File& file, std::uint64_t at, bool is_circular,
                               bool is_growing, model::Problems& problems) {
  const std::uint64_t size = file.size();
  std::vector<Found> found;
  ChunkCodec codec;
  while (at < size) {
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
    if (const std::uint64_t start = skip.end - sizeof(FileHeader); starts_recording(file, start)) {
      problems.damage(fmt::format(
          "{}: another recording is joined to it at byte {}, and only the first is shown; `tail -c "
          "+{}` gives the rest",
          file.name(), start, start + 1));
      break;
    }
    if (!is_growing && (!skip.is_all_zeros || !is_circular)) {
      problems.damage(fmt::format("{}: the chunk at byte {} is {}; skipped {} bytes{}", file.name(),
                                  at, skip.end == size ? "cut short or damaged" : "damaged",
                                  skip.end - at, skip.end == size ? "" : " and continued"));
    }
    at = skip.end;
  }
  return found;
}

/// `previous` is the sequence number of the chunk that the directory ends with.
void add_in_sequence(const File& file, std::vector<Found> found,
                     std::optional<std::uint64_t> previous, Directory& directory,
                     model::Problems& problems) {
  std::ranges::stable_sort(found, {}, &Found::sequence);
  ChunkCodec codec;
  for (const Found& chunk : found) {
    if (previous && chunk.sequence < *previous) continue;
    directory.is_finished = chunk.kind == ChunkKind::end;
    directory.last_sequence = chunk.sequence;
    const std::optional<std::uint64_t> before = std::exchange(previous, chunk.sequence);
    if (before == chunk.sequence) continue;
    if (before && chunk.sequence != *before + 1 && !directory.is_growing &&
        !problems.is_damaged()) {
      problems.damage(
          fmt::format("{}: chunks are missing before byte {}; their events count as lost",
                      file.name(), chunk.offset));
    }
    add(file, directory, chunk.kind, chunk.lane, chunk.offset);
    if (chunk.kind >= ChunkKind::index && chunk.kind <= ChunkKind::outline) {
      const auto header = read_chunk_header(file, chunk.offset);
      if (header && !codec.is_intact(file, chunk.offset, *header))
        problems.damage(file.name() + std::string(kIndexIsDamaged));
    }
  }
}

}  // namespace

Directory read_directory(const File& file, std::uint64_t part_bytes, model::Problems& problems) {
  const bool is_growing = is_byte_locked(file.fd(), kRecorderLockByte);
  Directory directory;
  std::uint64_t unindexed = sizeof(FileHeader);
  std::optional<std::uint64_t> indexed_sequence;
  try {
    const std::uint64_t size = file.size();
    auto last = part_bytes == 0 ? index_named_by_end_mark(file, size) : std::nullopt;
    if (!last && part_bytes == 0) last = find_last_index(file, size);
    if (last) {
      const ChunkHeader header = read_index(file, *last, directory);
      unindexed = *last + sizeof header + header.stored_bytes;
      indexed_sequence = header.sequence;
    }
  } catch (const Error&) {
    directory = {};  // The walk reports whatever is wrong.
  }
  directory.is_growing = is_growing;
  add_in_sequence(file, find_chunks(file, unindexed, part_bytes != 0, is_growing, problems),
                  indexed_sequence, directory, problems);
  return directory;
}

}  // namespace shmtrace::recording
