// Puts chunks in a recording's file: one after another, or in a circle of parts.
#pragma once

#include <string>

#include "base/bytes.hpp"
#include "formats/recording/format.hpp"
#include "formats/recording/outline_chunks.hpp"

namespace shmtrace::recording {

inline constexpr std::uint64_t kLeastMaxSize = 64 << 10;

class ChunkFile {
 public:
  /// Writes the header. With `max_bytes` the file never grows past that, and must be seekable.
  ChunkFile(File file, std::uint64_t tsc_rate, std::uint64_t max_bytes);

  /// 0 if the file is only appended to.
  [[nodiscard]] std::uint64_t part_bytes() const noexcept { return part_bytes_; }
  [[nodiscard]] bool has_room(std::size_t chunk_bytes) const noexcept;
  /// Moves on to the next part, and discards what it held.
  void start_part();
  [[nodiscard]] std::uint64_t parts_started() const noexcept { return parts_started_; }
  [[nodiscard]] bool has_wrapped() const noexcept {
    return part_count_ != 0 && parts_started_ > part_count_;
  }

  /// Takes what ChunkCodec::pack() gave.
  void write(std::string& chunk);
  /// Says what the event chunk that was written last holds.
  void outline(std::uint32_t lane, const model::Stretch& chunk,
               std::span<const model::BeginCount> objects);
  /// Writes the rest of the index and the end mark, and waits for the disk.
  void finish(std::uint32_t last_process);

  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

 private:
  void put(std::string& chunk);
  void put_and_list(std::string& chunk);
  void write_index();

  File file_;
  std::uint64_t part_count_ = 0;
  std::uint64_t part_bytes_ = 0;
  std::uint64_t parts_started_ = 1;
  std::uint64_t part_end_ = 0;
  std::uint64_t offset_ = sizeof(FileHeader);
  std::uint64_t size_ = offset_;
  std::uint64_t sequence_ = 0;

  ChunkCodec codec_;
  OutlineWriter outline_;
  ByteWriter index_;  ///< The chunks since the last index chunk.
  std::uint64_t last_indexed_ = 0;
  std::uint64_t last_index_offset_ = 0;
};

}  // namespace shmtrace::recording
