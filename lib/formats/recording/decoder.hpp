// Turns an event chunk back into records.
#pragma once

#include <optional>
#include <vector>

#include "base/bytes.hpp"
#include "formats/recording/planes.hpp"
#include "model/ledger.hpp"

namespace shmtrace::recording {

/// Reuses its buffers from call to call.
class Decoder {
 public:
  /// Appends the records and accounts for them. `head` is past the lane's position. Throws Error,
  /// doing neither, if the chunk is malformed.
  void decode(ByteReader head, std::optional<std::string_view> slices, model::Words& out,
              model::Ledger& ledger);

 private:
  struct Shape {
    std::uint32_t header;
    std::uint32_t count;
  };

  /// Returns the number of words in the records.
  std::size_t read_shapes();
  /// Returns its first value, and sets eight planes.
  std::uint64_t read_column(std::size_t count, const std::uint8_t** planes);
  void read_order();
  void read_rows(const Shape& shape, std::uint64_t* rows);
  void make_room_for_planes(std::size_t columns, std::size_t count);

  ByteReader head_{{}};
  std::optional<ByteReader> slices_;
  std::vector<Shape> shapes_;
  std::size_t records_ = 0;
  model::RawVector<std::uint16_t> order_;
  model::Words rows_;
  std::vector<RowCursor> cursors_;
  std::vector<const std::uint8_t*> planes_;
  model::RawVector<std::uint8_t> unsliced_;
  std::size_t unsliced_bytes_ = 0;
};

}  // namespace shmtrace::recording
