// osnoise reports each interruption only as it ends, so the spans before it have to wait.
#pragma once

#include <deque>
#include <vector>

#include "analysis/causes/spans.hpp"

namespace shmtrace::analysis {

/// The latest spans of a CPU, in order, while an interruption may still claim them.
class HeldSpans {
 public:
  /// Takes over `spans`.
  void hold(std::vector<Span>& spans);
  /// Gives the last `ticks` to `label`, without counting what interrupted it in turn. A task's
  /// label comes with that task.
  void claim(std::uint64_t ticks, std::uint32_t label, std::uint32_t task,
             const CauseLabels& labels);
  /// Appends all but the `kept` latest.
  void release(std::size_t kept, std::vector<Span>& out);

  [[nodiscard]] const std::deque<Span>& all() const noexcept { return spans_; }

 private:
  std::deque<Span> spans_;
};

}  // namespace shmtrace::analysis
