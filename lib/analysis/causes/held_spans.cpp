#include "analysis/causes/held_spans.hpp"

#include <array>

namespace shmtrace::analysis {
namespace {

/// Each interrupts only those below it.
int level_of(std::uint32_t label, const CauseLabels& labels) {
  constexpr std::array kLevels = {0, 2, 1, 3};  // By CauseKind.
  return label != kNoLabel ? kLevels.at(static_cast<std::size_t>(labels[label].kind)) : 0;
}

}  // namespace

void HeldSpans::hold(std::vector<Span>& spans) {
  spans_.insert(spans_.end(), spans.begin(), spans.end());
  spans.clear();
}

void HeldSpans::claim(std::uint64_t ticks, std::uint32_t label, std::uint32_t task,
                      const CauseLabels& labels) {
  const int level = level_of(label, labels);
  for (std::size_t index = spans_.size(); ticks > 0 && index-- > 0;) {
    Span span = spans_[index];
    const int own_level = level_of(span.label, labels);
    if (own_level > level || span.from == span.to) continue;
    // Its entry and exit were traced too, or it is an earlier one of its kind.
    if (span.is_lost || (own_level == level && level != 0)) return;
    if (span.to - span.from > ticks) {
      span.from = spans_[index].to = span.to - ticks;
      spans_.insert(spans_.begin() + static_cast<std::ptrdiff_t>(++index), span);
    }
    ticks -= span.to - span.from;
    spans_[index].label = label;
    if (level != 0) continue;
    spans_[index].task = task;
    spans_[index].is_task_sure = true;
  }
}

void HeldSpans::release(std::size_t kept, std::vector<Span>& out) {
  for (; spans_.size() > kept; spans_.pop_front()) out.push_back(spans_.front());
}

}  // namespace shmtrace::analysis
