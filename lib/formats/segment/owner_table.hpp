#pragma once

#include <shmtrace/abi/segment.hpp>

#include <vector>

#include "base/file.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::segment {

/// Follows a segment's table of owners, which holds only the newest of each slot.
///
/// Invariant: an owner that has left the table ends before its handle can have been given to
/// another, whom a reader that was held up may never see.
class OwnerTable {
 public:
  /// Adds what has changed since the last call. Only a live table is worth a second call.
  void read(const File& file, const abi::Identity& identity, bool is_live, model::TraceInfo& info);

 private:
  struct Slot {
    std::uint64_t checksum = 0;
    std::uint64_t since = 0;
    std::uint32_t handle = 0;
  };

  std::vector<Slot> slots_;
  bool has_read_ = false;
  std::uint64_t changes_ = 0;      ///< The table's count, just before it was last read.
  std::uint64_t checked_tsc_ = 0;  ///< The table was still as in `slots_` at this time.
};

}  // namespace shmtrace::segment
