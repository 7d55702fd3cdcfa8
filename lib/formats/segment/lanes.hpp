// The kinds of lane in a segment.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <memory>
#include <vector>

#include "base/file.hpp"
#include "model/source.hpp"

namespace shmtrace::segment {

/// What a segment's lanes share with their source, which updates it at each refresh.
struct View {
  File file;
  model::Problems& problems;
  /// Whether the writer ran when the file was opened. If not it may be a copy, whose parts are of
  /// different ages.
  bool was_live = false;
  bool has_exited = false;
  std::uint64_t clear_tsc = 0;
  std::uint64_t round = 0;  ///< Counts refreshes.
  model::Reach reach = model::Reach::last;
  std::vector<abi::RingSlot> slots = {};
};

/// `slot` is the copy of slot `index` whose place and size were checked.
[[nodiscard]] std::unique_ptr<model::Lane> open_ring_lane(const View& view, std::size_t index,
                                                          const abi::RingSlot& slot);
/// `kind` is marks or changes.
[[nodiscard]] std::unique_ptr<model::Lane> open_log_lane(const View& view, model::ThreadKind kind);
[[nodiscard]] std::unique_ptr<model::Lane> open_ringless_lane(const View& view, std::size_t entry);

[[nodiscard]] constexpr std::uint64_t ringless_offset(std::size_t entry) noexcept {
  return offsetof(abi::Head, ringless) + entry * sizeof(abi::Ringless);
}

}  // namespace shmtrace::segment
