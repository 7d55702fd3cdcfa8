#pragma once

#include <mutex>
#include <optional>

#include "formats/recording/directory.hpp"
#include "model/source.hpp"

namespace shmtrace::recording {

/// A recording's file and where its chunks lie: finished, cut, damaged or still being written.
class ChunkReader {
 public:
  enum class Fate { read, damaged, overwritten };

  /// Throws Error if the file is of a newer major version.
  ChunkReader(File file, model::Problems& problems);

  [[nodiscard]] const File& file() const noexcept { return file_; }
  [[nodiscard]] const FileHeader& header() const noexcept { return header_; }
  [[nodiscard]] const Directory& directory() const noexcept { return directory_; }
  [[nodiscard]] model::Problems& problems() const noexcept { return problems_; }

  /// Passes the chunk's payload to `use`. Reports damage instead if either throws Error.
  template <class Use>
  Fate with_chunk(std::uint64_t offset, Use use);

 private:
  FileHeader read_header();
  [[nodiscard]] bool is_overwritten(std::uint64_t offset) const;

  File file_;
  model::Problems& problems_;
  FileHeader header_;
  Directory directory_;
  std::mutex problems_mutex_;
};

/// One process of a recording. Each read of a lane is one chunk.
class RecordingSource : public model::Source {
 public:
  /// Throws Error if it has no usable clock rate.
  RecordingSource(std::shared_ptr<ChunkReader> chunks, std::uint32_t process);

  [[nodiscard]] std::size_t lane_count() const override { return own_.lanes.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override;
  [[nodiscard]] const model::Outline* outline() override { return outline_ ? &*outline_ : nullptr; }
  [[nodiscard]] bool is_shareable() const noexcept override { return true; }
  /// Goes through the outlines of all processes, so it is for one that is read alone.
  void read_outline();

 private:
  class Cursor;

  std::shared_ptr<ChunkReader> chunks_;
  std::uint32_t process_;
  const Directory::Process& own_;
  std::optional<model::Outline> outline_;
};

/// Its processes, in the order in which they started; or the only one that wrote anything, as a
/// daemon does. Never none. Throws Error as the classes above do.
[[nodiscard]] std::vector<std::unique_ptr<RecordingSource>> open_recording(
    File file, model::Problems& problems);

}  // namespace shmtrace::recording
