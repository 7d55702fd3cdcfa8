// A recording's model::Outline, as the chunks that hold it.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "model/outline.hpp"

namespace shmtrace::recording {

/// Joins each lane's event chunks into stretches.
class OutlineWriter {
 public:
  /// `objects` counts the chunk's events that have one. Readers work out which of them are begins,
  /// since a tracepoint's description may come after its first event.
  void add_chunk(std::uint32_t lane, const model::Stretch& chunk,
                 std::span<const model::BeginCount> objects);
  void end_all_stretches();

  /// The payload of an outline chunk with the stretches that have ended since the last call.
  [[nodiscard]] std::string take();

 private:
  struct Open {
    model::Stretch stretch;
    std::map<std::uint32_t, std::uint32_t> objects;
  };
  void end_stretch(std::uint32_t lane);

  std::map<std::uint32_t, Open> lanes_;  ///< By file_lane().
  ByteWriter ended_;
  std::uint64_t previous_tsc_ = 0;
};

/// Adds one process's stretches from one payload. `is_begin` is by record id, and `outline` has
/// every lane already. Throws Error if the payload is malformed.
void read_outline_chunk(std::string_view payload, std::uint32_t process,
                        const std::vector<bool>& is_begin, model::Outline& outline);

}  // namespace shmtrace::recording
