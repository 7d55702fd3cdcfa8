// What the traces themselves say of how their clocks relate, before any fitting.
#pragma once

#include <vector>

#include "read/core/trace_set.hpp"
#include "read/set/clock_fit.hpp"

namespace shmtrace::set {

/// Turns a process's ticks into nanoseconds of the first process's counter.
struct BaseClock {
  std::uint64_t tsc = 0;
  Ns ns = 0;  ///< At `tsc`.
  Ns ns_per_tick = 1;
  /// The first process that reads the same counter.
  std::uint32_t counter = 0;
  model::Alignment alignment = model::Alignment::reference;

  [[nodiscard]] Ns of(std::uint64_t own) const noexcept {
    return ns + (static_cast<Ns>(own) - static_cast<Ns>(tsc)) * ns_per_tick;
  }
};

/// By process.
[[nodiscard]] std::vector<BaseClock> base_clocks(const core::TraceSet& traces);

}  // namespace shmtrace::set
