// Says what each stretch of a lane holds, so that a reader can pass over those it does not need.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace shmtrace::model {

/// How many objects the events of one tracepoint began.
struct BeginCount {
  std::uint32_t record_id = 0;
  std::uint32_t count = 0;
  bool operator==(const BeginCount&) const = default;
};

/// What some consecutive calls of Lane::read() give.
struct Stretch {
  std::uint64_t earliest_tsc = UINT64_MAX;
  std::uint64_t latest_tsc = 0;  ///< A loss counts until its end.
  std::uint32_t reads = 0;
  std::uint32_t events = 0;
  std::uint32_t begins_end = 0;  ///< In LaneOutline::begins; they start where the last one's end.
  bool has_bookkeeping = false;  ///< A loss, a change, or a record that names a thread.
  bool operator==(const Stretch&) const = default;
};

/// A lane's stretches, from its start and without holes. Reads after the last one are not known.
struct LaneOutline {
  std::vector<Stretch> stretches;
  /// Of the events that have an object, and whose tracepoint begins one.
  std::vector<BeginCount> begins;

  [[nodiscard]] std::span<const BeginCount> begins_in(std::size_t stretch) const noexcept {
    const std::size_t first = stretch == 0 ? 0 : stretches[stretch - 1].begins_end;
    return std::span(begins).subspan(first, stretches[stretch].begins_end - first);
  }
  bool operator==(const LaneOutline&) const = default;
};

/// By lane.
using Outline = std::vector<LaneOutline>;

/// The objects in flight just before a time, as the reading core encodes them.
struct Checkpoint {
  std::uint64_t tsc;
  std::shared_ptr<const std::string> objects;
};

/// What earlier passes found out about a source. It only saves time.
struct Learned {
  std::optional<Outline> outline;
  bool has_sought_outline = false;
  std::string checkpoint_rules;  ///< What decided the objects.
  std::vector<Checkpoint> checkpoints;
  std::uint64_t thinning = 1;
};

}  // namespace shmtrace::model
