#pragma once

#include <mutex>
#include <optional>

#include "formats/recording/directory.hpp"
#include "model/source.hpp"

namespace shmtrace::recording {

/// A recording: finished, cut, damaged or still being written. Each read of a lane is one chunk.
class RecordingSource : public model::Source {
 public:
  /// Throws Error if the file is of a newer major version, or has no usable clock rate.
  RecordingSource(File file, model::Problems& problems);

  [[nodiscard]] std::size_t lane_count() const override { return directory_.lanes.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override;
  [[nodiscard]] const model::Outline* outline() override { return outline_ ? &*outline_ : nullptr; }
  [[nodiscard]] bool is_shareable() const noexcept override { return true; }

 private:
  class Cursor;
  enum class Fate { read, damaged, overwritten };

  FileHeader read_header();
  void read_outline();
  /// Passes the chunk's payload to `use`. Reports damage instead if either throws Error.
  template <class Use>
  Fate with_chunk(std::uint64_t offset, Use use);
  [[nodiscard]] bool is_overwritten(std::uint64_t offset) const;

  File file_;
  bool is_circular_ = false;
  Directory directory_;
  std::optional<model::Outline> outline_;
  std::mutex problems_mutex_;
};

}  // namespace shmtrace::recording
