#include "output/perfetto/kernel.hpp"

#include "model/thread_label.hpp"

namespace shmtrace::output::perfetto {

void CpuSlices::add(const model::Event& event) {
  const model::TraceInfo& info = *event.tracepoint->trace;
  const std::uint64_t key = std::uint64_t{event.thread->process} << 32 | event.thread->lcore;
  auto found = cpus_.find(key);
  if (found == cpus_.end()) {
    found = cpus_.emplace(key, Cpu{{labels_, info.process.tsc_rate}, event.thread}).first;
  }
  Cpu& cpu = found->second;
  spans_.clear();
  if (event.kind == model::Kind::loss) {
    cpu.timeline.lose(event.loss(), spans_);
  } else {
    const auto& shape = shapes_.get(*event.tracepoint, [&](const model::Tracepoint& each) {
      return analysis::KernelShape(each, info.tracepoints, labels_);
    });
    cpu.timeline.take(event, shape, spans_);
  }
  cpu.is_selected = event.is_selected;
  draw(cpu);
}

void CpuSlices::finish() {
  for (auto& [key, cpu] : cpus_) {
    spans_.clear();
    cpu.timeline.release(spans_);
    draw(cpu);
  }
}

void CpuSlices::draw(Cpu& cpu) {
  if (!cpu.is_selected) return;
  File& file = canvas_.file();
  for (const analysis::Span& span : spans_) {
    if (span.label == analysis::kNoLabel || span.to <= span.from) continue;
    const analysis::Cause& cause = labels_[span.label];
    if (cpu.track == 0)
      cpu.track = file.add_track(own_label_of(*cpu.thread) + ": running", cpu.thread->process);
    Details details;
    if (span.task != analysis::kNoTask) details.number(Key::tid, span.task);
    const Label label =
        file.label(Category::kernel, std::string(name_of(cause.kind)) + " " + cause.name);
    file.begin(cpu.track, canvas_.time_of(span.from), label, details.bytes());
    file.end(cpu.track, canvas_.time_of(span.to));
  }
}

}  // namespace shmtrace::output::perfetto
