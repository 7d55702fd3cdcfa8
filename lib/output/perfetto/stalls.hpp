// Stalls and silences as slices, with their kernel causes.
#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "analysis/stalls/stalls.hpp"
#include "output/perfetto/canvas.hpp"

namespace shmtrace::output::perfetto {

class StallSlices {
 public:
  /// Draws `longest`, with all that is known of them.
  StallSlices(Canvas& canvas, const analysis::Stalls& longest);

  /// Takes each selected stall event, and draws it with its causes unless it was among those.
  void add(const model::Event& event);
  void flush();

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }

 private:
  void write(const analysis::Stall& stall);
  void add_causes(const analysis::Explanation& explanation, Details& details);

  Canvas& canvas_;
  std::set<std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>> listed_;  ///< Thread and end.
  std::vector<analysis::Interval> waiting_;
  std::uint64_t count_ = 0;
};

}  // namespace shmtrace::output::perfetto
