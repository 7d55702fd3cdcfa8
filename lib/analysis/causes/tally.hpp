// Adds up what ran inside one interval, and works out which task was the thread itself.
#pragma once

#include <map>

#include "analysis/causes/cpu_timeline.hpp"
#include "model/time_scale.hpp"

namespace shmtrace::analysis {

/// What is known of a thread's id in the kernel's trace. Its own id means nothing there if it ran
/// in a process id namespace, and SPDK's files have none.
struct TaskIdentity {
  std::uint32_t stated = kNoTask;
  std::string name;  ///< As the kernel would cut it.
  bool is_pinned = false;
  std::uint32_t observed = kNoTask;
};

class CauseTally {
 public:
  CauseTally(std::uint64_t start, std::uint64_t end) : start_(start), end_(end) {}

  [[nodiscard]] std::uint64_t start() const noexcept { return start_; }
  [[nodiscard]] std::uint64_t end() const noexcept { return end_; }

  /// Spans come in order, and may lie partly or wholly outside.
  void add(const Span& span, const CauseLabels& labels);
  void note_sleep(std::uint32_t task, std::uint64_t tsc);
  void note_run(std::uint32_t task, std::uint64_t tsc);

  /// All but `uncovered_ns`. What it learns of the thread goes into `identity`.
  [[nodiscard]] Explanation explain(TaskIdentity& identity, const CauseLabels& labels,
                                    const model::TimeScale& scale) const;

 private:
  /// The task that was current at one end, or failing that the nearest to it.
  struct Witness {
    std::uint32_t task = kNoTask;
    bool is_sure = false;
  };
  struct Sleep {
    std::optional<std::uint64_t> since;
    std::uint64_t ticks = 0;
  };

  /// Nothing if the thread was not there, and kNoTask if the trace shows no task at all.
  [[nodiscard]] std::optional<std::uint32_t> find_self(TaskIdentity& identity,
                                                       const CauseLabels& labels) const;
  [[nodiscard]] std::uint32_t guess_self() const;
  [[nodiscard]] std::uint64_t ticks_of(std::uint32_t task) const;

  std::uint64_t start_;
  std::uint64_t end_;
  /// By task, which is kNoTask for interrupts, and label.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> ticks_;
  std::map<std::uint32_t, Sleep> sleeps_;
  Witness at_start_;
  Witness at_end_;
  std::uint64_t lost_ticks_ = 0;
};

}  // namespace shmtrace::analysis
