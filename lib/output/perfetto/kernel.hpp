// What ran on each CPU, by the kernel's events: tasks, interrupts and NMIs, one after another.
#pragma once

#include <map>
#include <vector>

#include "analysis/causes/cpu_timeline.hpp"
#include "output/perfetto/canvas.hpp"

namespace shmtrace::output::perfetto {

class CpuSlices {
 public:
  explicit CpuSlices(Canvas& canvas) : canvas_(canvas) {}

  /// Takes every event and loss of the kernel's lanes. A slice is drawn if the event that ends it
  /// is selected.
  void add(const model::Event& event);
  void finish();

 private:
  struct Cpu {
    analysis::CpuTimeline timeline;
    const model::Stream* thread;
    Track track = 0;
    bool is_selected = false;  ///< Its latest event is.
  };

  void draw(Cpu& cpu);

  Canvas& canvas_;
  analysis::CauseLabels labels_;
  Prepared<analysis::KernelShape> shapes_;
  std::map<std::uint64_t, Cpu> cpus_;
  std::vector<analysis::Span> spans_;
};

}  // namespace shmtrace::output::perfetto
