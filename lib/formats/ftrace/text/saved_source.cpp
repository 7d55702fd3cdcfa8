#include "formats/ftrace/text/saved_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/setting.hpp"
#include "base/units.hpp"
#include "model/accounts.hpp"
#include "model/time_scale.hpp"

namespace shmtrace::ftrace {
namespace {

/// The lanes of another trace, if there is one, and then the file's.
class SavedSource : public model::Source {
 public:
  explicit SavedSource(model::Problems& problems) : Source(problems), lanes_(problems) {}
  explicit SavedSource(std::unique_ptr<model::Source> other)
      : Source(other->problems(), other->shared_info()),
        other_(std::move(other)),
        other_lanes_(other_->lane_count()),
        lanes_(problems()) {}

  const CpuLanes& read(const SavedFormat& format, const File& file, const ClockOptions& options) {
    SavedClock clock(file.name(), options, *this, other_ != nullptr);
    const std::size_t messages = problems().messages().size();
    format.parse(file, clock, *this, lanes_);
    const bool is_ruined = problems().is_damaged() && problems().messages().size() != messages;
    lanes_.finish();
    clock.finish(lanes_.has_events());
    note_backward_steps();
    if (lanes_.has_events() || (is_ruined && format.is_binary)) return lanes_;
    throw Error(file.name() + " is " + std::string(format.name) +
                " without any event; switch some on first, as with `echo "
                "sched:sched_switch 'irq:*' 'nmi:*' > /sys/kernel/tracing/set_event`");
  }

  [[nodiscard]] std::size_t lane_count() const override { return other_lanes_ + lanes_.count(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return index < other_lanes_ ? other_->open_lane(index) : lanes_.open(index - other_lanes_);
  }

 private:
  void note_backward_steps() {
    const CpuLanes::BackwardSteps& steps = lanes_.backward_steps();
    if (steps.count == 0) return;
    info().add_note(fmt::format(
        "the kernel's clock steps backwards{} by {} on cpu {}; events are shown in the order of "
        "their times, and durations across a step are wrong",
        steps.count > 1 ? fmt::format(" {} times, at most", steps.count) : "",
        format_duration(model::TimeScale(info().process.tsc_rate).ns(steps.longest_ticks)),
        steps.cpu));
  }

  std::unique_ptr<model::Source> other_;
  std::size_t other_lanes_ = 0;
  CpuLanes lanes_;
};

void require_overlap(const model::TraceInfo& info, const model::Account& own, const File& file,
                     const CpuLanes& text) {
  if (own.kept == 0 || !text.has_events()) return;
  const std::uint64_t start = std::min(own.first_tsc, info.process.origin.value_or(UINT64_MAX));
  const bool is_before = text.last_tsc() < start;
  if (!is_before && text.first_tsc() <= own.last_tsc) return;
  const std::string distance = format_duration(
      model::TimeScale(info.process.tsc_rate)
          .ns(is_before ? start - text.last_tsc() : text.first_tsc() - own.last_tsc));
  throw Error(
      file.name() + (is_before ? " ends " : " begins ") + distance +
      (is_before ? " before " : " after ") + info.path + (is_before ? " begins" : " ends") +
      ", so they are from different runs or clocks; record both at once with "
      "`shmtrace_record " +
      spelled(Setting::kernel) +
      "`, check `cat /sys/kernel/tracing/trace_clock`, or correct a known difference with " +
      spelled(Setting::clock_offset) + " kernel=TIME");
}

}  // namespace

std::unique_ptr<model::Source> open_saved(const SavedFormat& format, const File& file,
                                          const ClockOptions& clock, model::Problems& problems) {
  auto source = std::make_unique<SavedSource>(problems);
  source->info().path = file.name();
  source->info().format = format.name;
  source->read(format, file, clock);
  return source;
}

std::unique_ptr<model::Source> merge_saved(const SavedFormat& format,
                                           std::unique_ptr<model::Source> trace, const File& file,
                                           const ClockOptions& clock) {
  model::TraceInfo& info = trace->info();
  if (std::ranges::any_of(info.tracepoints, [](const catalog::Description& tracepoint) {
        return tracepoint.id >= model::kFirstKernelId;
      })) {
    throw UsageError(info.path + " has kernel events of its own, which would count twice; leave " +
                     "out " + spelled(Setting::kernel_trace) + ", or read " + file.name() +
                     " alone with " + spelled(Setting::file));
  }
  const model::Account own = model::count_events(*trace).total();
  if (!info.process.origin && own.kept != 0) info.process.origin = own.first_tsc;
  auto source = std::make_unique<SavedSource>(std::move(trace));
  require_overlap(info, own, file, source->read(format, file, clock));
  return source;
}

}  // namespace shmtrace::ftrace
