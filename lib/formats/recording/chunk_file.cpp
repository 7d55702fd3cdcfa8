#include "formats/recording/chunk_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/setting.hpp"

namespace shmtrace::recording {

ChunkFile::ChunkFile(File file, std::uint64_t tsc_rate, std::uint64_t max_bytes)
    : file_(std::move(file)) {
  if (max_bytes != 0) {
    if (!S_ISREG(file_.status().st_mode)) {
      throw UsageError(spelled(Setting::max_size) + " needs a regular file, and " + file_.name() +
                       " is not one");
    }
    part_count_ = std::clamp<std::uint64_t>(max_bytes / kLeastMaxSize, 2, 16);
    part_bytes_ = (max_bytes - sizeof(FileHeader)) / part_count_;
    part_end_ = offset_ + part_bytes_;
  }
  FileHeader header{kMagic, kMajor, kMinor, 0, part_bytes_, tsc_rate};
  header.check = check_of(header);
  file_.write({reinterpret_cast<const char*>(&header), sizeof header});
}

bool ChunkFile::has_room(std::size_t chunk_bytes) const noexcept {
  return part_bytes_ == 0 || offset_ + chunk_bytes + kEndChunkBytes <= part_end_;
}

void ChunkFile::start_part() {
  offset_ = sizeof(FileHeader) + parts_started_++ % part_count_ * part_bytes_;
  part_end_ = offset_ + part_bytes_;
  if (!has_wrapped() ||
      fallocate(file_.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset_),
                static_cast<off_t>(part_bytes_)) == 0) {
    return;
  }
  const std::string zeros(std::min<std::uint64_t>(part_bytes_, 1 << 20), '\0');
  for (std::uint64_t at = offset_; at < part_end_; at += zeros.size()) {
    file_.write_at(at, std::string_view(zeros).substr(0, part_end_ - at));
  }
}

void ChunkFile::put(std::string& chunk) {
  ChunkCodec::stamp(chunk, sequence_++);
  if (part_bytes_ == 0) {
    file_.write(chunk);
  } else {
    file_.write_at(offset_, chunk);
  }
  offset_ += chunk.size();
  size_ = std::max(size_, offset_);
}

void ChunkFile::put_and_list(std::string& chunk) {
  ChunkHeader header{};
  std::memcpy(&header, chunk.data(), sizeof header);
  index_.number(static_cast<std::uint64_t>(header.kind)).number(header.lane);
  index_.number(offset_ - std::exchange(last_indexed_, offset_));
  put(chunk);
}

void ChunkFile::write(std::string& chunk) {
  if (part_bytes_ != 0) return put(chunk);
  // A killed recorder leaves a 64th of its file without an index, and a long file has few pieces.
  constexpr std::uint64_t kLeastUnindexedBytes = 64 << 10;
  if (offset_ - last_index_offset_ >=
      std::clamp(offset_ / 64, kLeastUnindexedBytes, kMostUnindexedBytes)) {
    write_index();
  }
  put_and_list(chunk);
}

void ChunkFile::outline(std::uint32_t lane, const model::Stretch& chunk,
                        std::span<const model::BeginCount> objects) {
  if (part_bytes_ == 0) outline_.add_chunk(lane, chunk, objects);
}

void ChunkFile::write_index() {
  if (const std::string stretches = outline_.take(); !stretches.empty())
    put_and_list(codec_.pack(ChunkKind::outline, 0, stretches));
  const std::string payload =
      ByteWriter().number(std::exchange(last_index_offset_, offset_)).bytes() + index_.bytes();
  put(codec_.pack(ChunkKind::index, 0, payload));
  index_ = {};
  last_indexed_ = 0;
}

void ChunkFile::finish(std::uint32_t last_process) {
  outline_.end_all_stretches();
  if (part_bytes_ == 0) write_index();
  put(codec_.pack(ChunkKind::end, file_lane(last_process, 0),
                  {reinterpret_cast<const char*>(&last_index_offset_), sizeof last_index_offset_}));
  // Some file systems report a full disk only now. Pipes and devices cannot be synchronised.
  if (fdatasync(file_.fd()) != 0 && errno != EINVAL && errno != EROFS) {
    throw system_error("cannot write " + file_.name());
  }
}

}  // namespace shmtrace::recording
