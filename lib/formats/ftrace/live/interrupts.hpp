// Counts from /proc/interrupts. They hold even where events were filtered, lost or not traced.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/trace_info.hpp"

namespace shmtrace::tracefs {

struct InterruptSource {
  std::string label;  ///< "LOC", or a number.
  std::string description;
  std::uint64_t count = 0;
};

struct CpuInterrupts {
  std::uint32_t cpu = 0;
  std::uint64_t nmis = 0;
  std::uint64_t interrupts = 0;          ///< Without the NMIs.
  std::vector<InterruptSource> sources;  ///< Those that occurred, most frequent first.
};

struct InterruptCounts {
  std::uint64_t duration_ns = 0;
  std::vector<CpuInterrupts> cpus;
};

/// Adds up what changes between readings of /proc/interrupts.
class InterruptCounter {
 public:
  void add_reading(std::string_view text, std::uint64_t now_ns);
  /// Stores the counts of these CPUs in the trace.
  void attach(const std::set<std::uint32_t>& cpus, model::TraceInfo& info) const;

 private:
  struct Cell {
    std::uint32_t last = 0;  ///< The kernel's counters wrap at 32 bits.
    std::uint64_t total = 0;
  };
  struct Row {
    std::string description;
    std::map<std::uint32_t, Cell> cells;  ///< By CPU.
  };

  std::map<std::string, Row> rows_;
  std::set<std::uint32_t> cpus_;  ///< Those of earlier readings.
  std::optional<std::uint64_t> first_ns_;
  std::uint64_t last_ns_ = 0;
};

/// Throws Error if they are damaged.
[[nodiscard]] std::optional<InterruptCounts> attached_interrupt_counts(
    const model::TraceInfo& info);

}  // namespace shmtrace::tracefs
