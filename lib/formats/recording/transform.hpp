// Rearranges records so that they compress well and fast.
//
// Records of one shape (tracepoint, length and flags) are gathered into columns. Each word is
// XORed with the one above it, times become deltas, and each column is split into byte planes.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "model/ledger.hpp"

namespace shmtrace::recording {

inline constexpr std::size_t kMaxChunkWords = std::size_t{1} << 17;

/// Reuses its buffers from call to call.
class Transform {
 public:
  /// Appends the encoding of at most kMaxChunkWords words of whole records.
  void encode(model::Record records, std::string& out);
  /// Appends the records and accounts for them. Throws Error, doing neither, if `in` is malformed.
  void decode(ByteReader& in, model::Words& out, model::Ledger& ledger);

 private:
  struct Shape {
    std::uint32_t header = 0;  ///< The low half of its records' header.
    std::uint32_t count = 0;
    std::uint64_t* next_row = nullptr;  ///< In its first column.
    const std::uint64_t* rows_end = nullptr;
  };

  void find_shapes(model::Record records);
  void lay_out_columns(std::size_t words);
  std::size_t read_shapes(ByteReader& in);

  std::vector<Shape> shapes_;
  model::Words order_;  ///< Each record's shape.
  model::Words columns_;
};

}  // namespace shmtrace::recording
