// Turns one CPU's kernel events into consecutive spans, each with the one thing that ran in it.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/causes/held_spans.hpp"
#include "model/event.hpp"

namespace shmtrace::analysis {

/// What a kernel tracepoint means for a timeline, and where its arguments are.
struct KernelShape {
  enum class Role : std::uint8_t { other, task_switch, task_rename, entry, exit, nmi, noise };
  static constexpr std::size_t kAbsent = SIZE_MAX;

  /// `all` tells whether an entry's exit is traced too. If not, the entry starts nothing.
  KernelShape(const catalog::Description& tracepoint, std::span<const catalog::Description> all,
              CauseLabels& labels);

  Role role = Role::other;
  CauseKind kind = CauseKind::irq;
  std::uint32_t stem = kNoLabel;  ///< The same for an entry and its exit.
  std::size_t name = kAbsent;     ///< A handler, a softirq's action or the next task's name.
  std::size_t number = kAbsent;   ///< An irq, a softirq, the next task, or a length in ns.
  std::size_t previous_name = kAbsent;
  std::size_t previous_state = kAbsent;
  bool is_among_noise = false;  ///< The trace has osnoise's events.

 private:
  bool is_noise(const catalog::Description& tracepoint);
};

class CpuTimeline {
 public:
  CpuTimeline(CauseLabels& labels, std::uint64_t tsc_rate) : labels_(labels), tsc_rate_(tsc_rate) {}

  /// These append the spans that have become known.
  void take(const model::Event& event, const KernelShape& shape, std::vector<Span>& out);
  void lose(const model::Loss& loss, std::vector<Span>& out);

  /// Appends those that only an event of osnoise could still have changed.
  void release(std::vector<Span>& out) { held_.release(0, out); }

  /// The spans up to `tsc` if no event comes before then. Unless `is_traced` says that one would
  /// have been seen, nothing is known to run after the last event.
  void look_ahead(std::uint64_t tsc, bool is_traced, std::vector<Span>& out) const;

  [[nodiscard]] std::uint32_t task() const noexcept { return task_; }
  [[nodiscard]] bool is_holding() const noexcept { return !held_.all().empty(); }
  [[nodiscard]] bool has_events() const noexcept { return has_events_; }

 private:
  struct Frame {
    std::uint32_t stem;
    std::uint32_t label;
    bool is_hard;
  };

  [[nodiscard]] Span present(std::uint64_t to) const noexcept;
  void close(std::uint64_t to, std::vector<Span>& out);
  void follow(const model::Event& event, const KernelShape& shape, std::vector<Span>& out);
  void take_noise(const model::Event& event, const KernelShape& shape, std::vector<Span>& out);
  void find_task(const model::Event& event, std::uint64_t tsc, std::vector<Span>& out);
  void drop_frames(std::size_t depth, std::uint64_t tsc, std::vector<Span>& out);
  void enter(const model::Event& event, const KernelShape& shape, std::vector<Span>& out);
  void leave(const KernelShape& shape, std::vector<Span>& out);
  void switch_task(const model::Event& event, const KernelShape& shape, std::vector<Span>& out);

  CauseLabels& labels_;
  std::uint64_t tsc_rate_;
  std::vector<Frame> frames_;  ///< Interrupts under way, innermost last.
  HeldSpans held_;
  std::vector<Span> fresh_;
  std::uint32_t task_ = kNoTask;
  std::uint32_t task_label_ = kNoLabel;
  std::uint32_t leaving_task_ = kNoTask;
  std::uint64_t closed_ = 0;  ///< Spans have been given up to here.
  std::uint64_t seen_ = 0;    ///< The time of the last event.
  std::uint64_t lost_until_ = 0;
  bool has_events_ = false;
};

/// Whether a task switch takes a task off the CPU that wanted to sleep rather than to run on.
[[nodiscard]] bool goes_to_sleep(const model::Event& event, const KernelShape& shape) noexcept;

}  // namespace shmtrace::analysis
