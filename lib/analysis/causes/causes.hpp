// What the kernel did on a thread's CPU while the thread stood still.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/source.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::analysis {

enum class CauseKind : std::uint8_t { task, irq, softirq, nmi };

[[nodiscard]] std::string_view name_of(CauseKind kind) noexcept;

struct Cause {
  CauseKind kind = CauseKind::task;
  std::string name;      ///< From the trace, so it needs escaping.
  std::uint64_t ns = 0;  ///< Without what interrupted it in turn.
  bool operator==(const Cause&) const = default;
};

enum class KernelMatch : std::uint8_t {
  no_kernel_events,
  thread_not_found,  ///< Neither its CPU nor its id leads to the thread.
  found,
};

/// The causes and `unexplained_ns` add up to `duration_ns`.
struct Explanation {
  KernelMatch match = KernelMatch::no_kernel_events;
  std::uint64_t duration_ns = 0;
  std::vector<Cause> causes = {};  ///< Longest first.
  std::uint64_t unexplained_ns = 0;
  std::uint64_t lost_ns = 0;       ///< Of the unexplained time: where kernel events were lost.
  std::uint64_t uncovered_ns = 0;  ///< Of the unexplained time: outside the kernel's trace.
  /// How long the thread had given up the CPU by itself. What ran then did not push it aside.
  std::uint64_t asleep_ns = 0;
  bool kernel_events_lost = false;

  /// Makes this the sum of both.
  void add(const Explanation& other);
};

/// A stretch of one thread's time. The thread ran at both ends, as it does when it writes an event.
struct Interval {
  model::Thread thread;
  std::uint64_t start_tsc = 0;
  std::uint64_t end_tsc = 0;
};

[[nodiscard]] bool has_kernel_events(const model::TraceInfo& info) noexcept;

/// One explanation for each interval. They may overlap and come in any order. It reads the
/// kernel's lanes once, and nothing if there are none.
[[nodiscard]] std::vector<Explanation> explain(model::Source& source,
                                               std::span<const Interval> intervals);

/// By process, the source whose kernel events may explain it: its own, or else those that another
/// process of its host has. All that have none get the same.
[[nodiscard]] std::vector<model::Source*> kernel_sources_of(const core::TraceSet& traces);
/// The same for threads of any of these processes.
[[nodiscard]] std::vector<Explanation> explain(const core::TraceSet& traces,
                                               std::span<const Interval> intervals);

/// "task `log flusher`", not escaped.
[[nodiscard]] std::string describe(const Cause& cause);
/// "2.20 ms of it was task `log flusher`", with whatever limits that answer, and not escaped. It is
/// empty for a trace without kernel events.
[[nodiscard]] std::string describe(const Explanation& explanation);

}  // namespace shmtrace::analysis
