// Finds where spdk_trace_record's copy of a ring went wrong.
//
// When it copies a whole ring, the writer is overwriting the oldest slots. So its file has a few
// events of the next lap there, which come again in their place.
#pragma once

#include <vector>

#include "formats/spdk/decoder.hpp"

namespace shmtrace::spdk {

/// Slots that are not to be read, perhaps none, and the gap that they show.
struct Hole {
  std::uint64_t first_slot = 0;
  std::uint64_t end_slot = 0;
  /// The times of the events on either side. It is no gap if one of them is 0.
  std::uint64_t from = 0;
  std::uint64_t until = 0;
};

struct Survey {
  std::vector<Hole> holes;   ///< In order, with an event between any two.
  std::uint64_t events = 0;  ///< Outside the holes.
};

/// Reads the first `count` slots of a recorded history.
[[nodiscard]] Survey survey_laps(const File& file, const History& history, std::uint64_t count,
                                 const Decoder& decoder);

}  // namespace shmtrace::spdk
