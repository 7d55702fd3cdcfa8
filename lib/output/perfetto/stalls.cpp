#include "output/perfetto/stalls.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace shmtrace::output::perfetto {

StallSlices::StallSlices(Canvas& canvas, const analysis::Stalls& longest) : canvas_(canvas) {
  std::vector<const analysis::Stall*> by_end;
  for (const analysis::Stall& stall : longest.stalls) by_end.push_back(&stall);
  std::ranges::stable_sort(by_end, {}, &analysis::Stall::end_tsc);
  for (const analysis::Stall* stall : by_end) {
    listed_.emplace(stall->thread.lcore, stall->thread.tid, stall->end_tsc);
    write(*stall);
  }
}

void StallSlices::add(const model::Event& event) {
  // Each batch costs a pass over the kernel's events.
  constexpr std::size_t kBatch = std::size_t{1} << 16;
  if (listed_.erase({event.thread->lcore, event.thread->tid, event.tsc}) != 0) return;
  waiting_.push_back({static_cast<const model::Thread&>(*event.thread),
                      event.tsc - std::min(event.tsc, event.number(0)), event.tsc});
  if (waiting_.size() == kBatch) flush();
}

void StallSlices::flush() {
  const core::Reader& reader = canvas_.reader();
  std::vector<analysis::Explanation> explanations = analysis::explain(reader.traces(), waiting_);
  for (std::size_t index = 0; index < waiting_.size(); ++index) {
    const auto& [thread, start, end] = waiting_[index];
    write({.thread = thread,
           .start_tsc = start,
           .end_tsc = end,
           .duration_ns = reader.scale().ns(end - start),
           .explanation = std::move(explanations[index])});
  }
  waiting_.clear();
}

void StallSlices::add_causes(const analysis::Explanation& explanation, Details& details) {
  constexpr std::size_t kMostCauses = 16;
  if (explanation.match == analysis::KernelMatch::no_kernel_events) return;
  File& file = canvas_.file();
  details.text(file.key("cause"), describe(explanation));
  for (std::size_t index = 0; index < std::min(explanation.causes.size(), kMostCauses); ++index) {
    const analysis::Cause& cause = explanation.causes[index];
    details.number(file.key(std::string(name_of(cause.kind)) + " " + cause.name + " ns"), cause.ns);
  }
  details.number(file.key("unexplained_ns"), explanation.unexplained_ns)
      .flag(file.key("kernel_events_lost"), explanation.kernel_events_lost);
}

void StallSlices::write(const analysis::Stall& stall) {
  File& file = canvas_.file();
  Details details;
  if (!stall.last_event.empty()) details.text(file.key("last_event"), stall.last_event);
  if (stall.handling) details.text(file.key("handling"), stall.handling->id);
  if (stall.delayed_count != 0) {
    std::vector<std::string> ids;
    for (const analysis::ObjectName& object : stall.delayed) ids.push_back(object.id);
    details.text(file.key("delayed"), join(ids, " "))
        .number(file.key("delayed_count"), stall.delayed_count);
  }
  add_causes(stall.explanation, details);
  const Time from = canvas_.time_of(stall.start_tsc);
  canvas_.lanes(stall.thread, "stalls")
      .add_slice(from, from + stall.duration_ns,
                 file.label(Category::stall, std::string(name_of(stall.kind))), details.bytes());
  ++count_;
}

}  // namespace shmtrace::output::perfetto
