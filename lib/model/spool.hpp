#pragma once

#include <memory>
#include <vector>

#include "base/file.hpp"
#include "model/source.hpp"

namespace shmtrace::model {

/// A source whose lanes are filled first and kept in a temporary file. It turns input that can be
/// read only once, or only now, into one that can be read slowly and again.
class Spool : public Source {
 public:
  explicit Spool(Problems& problems);

  /// Adds whole records to a lane, creating lanes up to that one.
  void append(std::size_t lane, Record records);

  [[nodiscard]] std::size_t lane_count() const override { return lanes_.size(); }
  [[nodiscard]] std::unique_ptr<Lane> open_lane(std::size_t index) override;
  [[nodiscard]] bool is_shareable() const noexcept override { return true; }

 private:
  class Cursor;
  struct Piece {
    std::uint64_t offset;
    std::size_t words;
  };

  File file_;
  std::uint64_t end_ = 0;
  std::vector<std::vector<Piece>> lanes_;
};

/// Copies the rings as they are now, before the writer can overwrite them under a slow reader.
[[nodiscard]] std::unique_ptr<Source> freeze(LiveSource& live);

}  // namespace shmtrace::model
