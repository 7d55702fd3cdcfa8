#pragma once

#include "model/source.hpp"
#include "formats/recording/directory.hpp"
#include "formats/recording/transform.hpp"

namespace shmtrace::recording {

/// A recording: finished, cut, damaged or still being written.
class RecordingSource : public model::Source {
 public:
  /// Throws Error if the file is of a newer major version, or has no usable clock rate.
  RecordingSource(File file, model::Problems& problems);

  [[nodiscard]] std::size_t lane_count() const override { return directory_.lanes.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override;

 private:
  class Cursor;

  FileHeader read_header();
  /// Passes the chunk's payload to `use`. Reports damage instead if either throws Error.
  template <class Use>
  void with_chunk(std::uint64_t offset, Use use);

  File file_;
  Directory directory_;
  ChunkCodec codec_;
  Transform transform_;
};

}  // namespace shmtrace::recording
