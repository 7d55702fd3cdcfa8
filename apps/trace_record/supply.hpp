#pragma once

#include <vector>

#include "read/input/newcomers.hpp"

namespace shmtrace::app {

/// Where the processes of a recording come from, and for how long.
class Supply {
 public:
  using Look = input::Newcomers::Look;

  virtual ~Supply() = default;
  /// Those that no earlier call gave, oldest first.
  [[nodiscard]] virtual std::vector<input::Segment> take(Look look) = 0;
  [[nodiscard]] virtual std::uint64_t nap_ns() const = 0;
  /// Whether the user has had enough, whatever still runs.
  [[nodiscard]] virtual bool is_stopped() = 0;
  /// Asked while no recorded process runs.
  [[nodiscard]] virtual bool may_give_more(bool has_events) = 0;
};

}  // namespace shmtrace::app
