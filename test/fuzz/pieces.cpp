#include "fuzz/pieces.hpp"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>
#include <shmtrace/abi/segment.hpp>

#include <algorithm>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "formats/recording/format.hpp"

namespace shmtrace::fuzz {
namespace {

/// Unlike lengths, it keeps the other pieces whole when a mutation resizes one.
constexpr std::string_view kSeparator = "\xfa<>\xfb";
constexpr std::uint32_t kMostFileBytes = 64 << 20;
/// The bit of a chunk's kind that stands for its flag kSliced.
constexpr int kSlicedKind = 0x8000;

std::vector<std::string_view> pieces_of(std::string_view input) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; (end = input.find(kSeparator)) != input.npos;) {
    pieces.push_back(input.substr(0, end));
    input.remove_prefix(end + kSeparator.size());
  }
  pieces.push_back(input);
  return pieces;
}

template <class T>
T take(std::string_view& piece) {
  T value{};
  piece.remove_prefix(piece.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
void reseal(T& entry) {
  if (entry.checksum != 0) entry.checksum = abi::checksum_of(entry);
}

void reseal(abi::Block& block) {
  if (block.header.commit <= SHMTRACE_COMMIT_COUNTS_MASK) return;
  const std::uint64_t used =
      std::min(abi::committed_words(block.header.commit), block.payload.size());
  std::uint64_t commit = abi::empty_commit(block.header);
  for (std::uint64_t at = 0; at < used;) {
    const std::uint64_t words = abi::record_words(block.payload[at]);
    if (words < 2 || words > used - at) break;
    std::uint64_t sum = 0;
    for (const std::uint64_t end = at + words; at < end; ++at) sum += block.payload[at];
    commit = shmtrace_next_commit(commit, words, sum);
  }
  block.header.commit = commit;
}

/// As many of `count` values as are in the file, from `offset` on.
template <class T>
std::span<T> values_at(std::span<char> file, std::uint64_t offset, std::uint64_t count) {
  if (offset >= file.size() || offset % alignof(T) != 0) return {};
  return {reinterpret_cast<T*>(&file[offset]), std::min(count, (file.size() - offset) / sizeof(T))};
}

void reseal_mapped(std::span<char> file) {
  // To look into a hole would give it a page.
  const auto page_bytes = static_cast<std::size_t>(getpagesize());
  std::vector<unsigned char> pages(file.size() / page_bytes + 1);
  if (mincore(file.data(), file.size(), pages.data()) != 0) throw system_error("mincore");
  const auto is_written = [&](const auto& value) {
    return (pages[(reinterpret_cast<const char*>(&value) - file.data()) / page_bytes] & 1) != 0;
  };
  const auto seal = [&](auto& entry) {
    if (is_written(entry.checksum)) reseal(entry);
  };

  abi::Head& head = *reinterpret_cast<abi::Head*>(file.data());
  abi::Identity& identity = head.header.identity;
  const abi::Progress& progress = head.header.progress;
  constexpr std::uint32_t kFew = 16;
  seal(identity);
  seal(head.control.settings.functions.filter);
  for (std::uint32_t i = 0; i < kFew; ++i) {
    seal(head.control.settings.programs[i]);
    seal(head.control.changes.entries[i]);
    seal(head.control.marks.entries[i]);
    seal(head.modules[i]);
    if (i >= progress.stacks) continue;
    for (auto& area : values_at<abi::StackArea>(file, head.stacks[i], 1)) {
      for (abi::StackSnapshot& snapshot : area.snapshots) seal(snapshot);
    }
  }
  for (auto& owner : values_at<abi::OwnerEntry>(file, abi::owners_offset(identity), kFew))
    seal(owner);
  for (const auto& slot : values_at<abi::RingSlot>(file, abi::kSlotsOffset, kFew)) {
    if (slot.offset == 0) continue;
    for (auto& block :
         values_at<abi::Block>(file, slot.offset, std::min<std::uint64_t>(slot.blocks, 64))) {
      if (is_written(block)) reseal(block);
    }
  }
}

}  // namespace

File file_of(std::string_view bytes) {
  File file(Descriptor(memfd_create("input", MFD_CLOEXEC)), "input");
  file.write_at(0, bytes);
  return file;
}

std::string pack_sparse(std::string_view file) {
  const std::string zeros(24, '\0');
  std::string input = bytes_of(static_cast<std::uint32_t>(file.size()));
  for (std::size_t at = 0; (at = file.find_first_not_of('\0', at)) != file.npos;) {
    const std::size_t end = std::min(file.find(zeros, at), file.size());
    input.append(kSeparator).append(bytes_of(static_cast<std::uint32_t>(at)));
    input.append(file.substr(at, end - at));
    at = end;
  }
  return input;
}

File unpack_sparse(std::string_view input) {
  std::vector<std::string_view> pieces = pieces_of(input);
  File file = file_of({});
  for (std::string_view piece : std::span(pieces).subspan(1)) {
    const std::uint32_t offset = take<std::uint32_t>(piece) % kMostFileBytes;
    file.write_at(offset, piece);
  }
  if (ftruncate(file.fd(), take<std::uint32_t>(pieces[0]) % kMostFileBytes) != 0)
    throw system_error("ftruncate");
  return file;
}

void reseal_segment(const File& file) {
  const std::size_t size = file.size();
  if (size < sizeof(abi::Head)) return;
  // Head is aligned to more than a page.
  const std::size_t room = size + alignof(abi::Head);
  void* reserved = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void* start = reserved;
  std::size_t left = room;
  if (reserved == MAP_FAILED ||
      mmap(std::align(alignof(abi::Head), size, start, left), size, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_FIXED, file.fd(), 0) == MAP_FAILED) {
    throw system_error("mmap");
  }
  reseal_mapped({static_cast<char*>(start), size});
  munmap(reserved, room);
}

std::string pack_chunks(const File& recording) {
  std::string input = recording.read_string(0, sizeof(recording::FileHeader));
  recording::ChunkCodec codec;
  std::uint64_t offset = input.size();
  while (const auto header = recording::read_chunk_header(recording, offset)) {
    const recording::Payload payload = codec.unpack(recording, offset, *header);
    const auto kind = static_cast<std::uint16_t>(static_cast<int>(header->kind) |
                                                 (payload.slices ? kSlicedKind : 0));
    input.append(kSeparator).append(bytes_of(kind)).append(bytes_of(header->lane));
    if (payload.slices) input.append(ByteWriter().text(*payload.slices).bytes());
    input.append(payload.head);
    offset += sizeof *header + header->stored_bytes;
  }
  return input;
}

File unpack_chunks(std::string_view input) {
  std::vector<std::string_view> pieces = pieces_of(input);
  auto first = take<recording::FileHeader>(pieces[0]);
  if (first.check != 0) first.check = recording::check_of(first);
  // What is left of the first piece goes in as it is, to reach the search past damage.
  std::string bytes = bytes_of(first).append(pieces[0]);
  std::uint64_t sequence = 0;
  for (std::string_view piece : std::span(pieces).subspan(1)) {
    recording::ChunkHeader header{};
    header.magic = recording::kChunkMagic;
    const auto kind = take<std::uint16_t>(piece);
    header.kind = static_cast<recording::ChunkKind>(kind & ~kSlicedKind);
    if ((kind & kSlicedKind) != 0) header.flags = recording::kSliced;
    header.lane = take<std::uint32_t>(piece);
    header.stored_bytes = header.raw_bytes = static_cast<std::uint32_t>(piece.size());
    header.sequence = sequence++;
    header.payload_checksum = XXH3_64bits(piece.data(), piece.size());
    header.check = recording::check_of(header);
    bytes.append(bytes_of(header)).append(piece);
  }
  return file_of(bytes);
}

}  // namespace shmtrace::fuzz
