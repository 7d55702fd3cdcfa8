#pragma once

#include <shmtrace/abi/ring.hpp>

#include <memory>
#include <span>

#include "base/file.hpp"

namespace shmtrace::segment {

/// A read-only mapping of one ring, for a reader of much of it: unlike with pread, the next blocks
/// can be fetched while these are checked.
///
/// Anyone who may write the file can cut it, and touching a mapping past the end raises SIGBUS. So
/// only copy() touches it, under a handler that turns that signal into a result. All else in a
/// segment is small, and is read with pread, which needs no such care.
class MappedRing {
 public:
  /// Null if the file cannot be mapped, as under a limit on the address space.
  [[nodiscard]] static std::unique_ptr<MappedRing> of(const File& file, const abi::RingSlot& slot);
  MappedRing(const MappedRing&) = delete;
  MappedRing& operator=(const MappedRing&) = delete;
  ~MappedRing();

  /// Fills `out` from block `first` on, and maps in the `ahead` blocks after those. Returns false
  /// if the file no longer has them.
  [[nodiscard]] bool copy(std::uint64_t first, std::span<abi::Block> out, std::uint64_t ahead);
  /// For prefetching only.
  [[nodiscard]] const void* address_of(std::uint64_t block) const noexcept {
    return blocks_ + block;
  }

 private:
  struct Region;
  explicit MappedRing(std::unique_ptr<Region> region);
  void release_behind(std::uint64_t count);

  std::unique_ptr<Region> region_;
  const abi::Block* blocks_;
  std::uint64_t copied_ = 0;
  std::uint64_t copied_at_release_ = 0;
  bool is_cut_ = false;
};

}  // namespace shmtrace::segment
