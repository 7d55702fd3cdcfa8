#include "formats/ftrace/text/text_source.hpp"

#include <algorithm>

#include "base/line_reader.hpp"
#include "base/setting.hpp"
#include "base/units.hpp"
#include "formats/ftrace/text/graph_line.hpp"
#include "formats/ftrace/text/stack_text.hpp"
#include "formats/ftrace/text/text_parser.hpp"
#include "model/accounts.hpp"
#include "model/time_scale.hpp"

namespace shmtrace::ftrace {
namespace {

/// The lanes of another trace, if there is one, and then the text's.
class TextSource : public model::Source {
 public:
  explicit TextSource(model::Problems& problems) : Source(problems), lanes_(problems) {}
  explicit TextSource(std::unique_ptr<model::Source> other)
      : Source(other->problems(), other->shared_info()),
        other_(std::move(other)),
        other_lanes_(other_->lane_count()),
        lanes_(problems()) {}

  const CpuLanes& read(const File& file, const ClockOptions& options) {
    TextClock clock(file.name(), options, *this, other_ != nullptr);
    parse_text(file, clock, *this, lanes_);
    if (lanes_.has_events()) return lanes_;
    throw Error(file.name() +
                " is ftrace text without any event; switch some on first, as with `echo "
                "sched:sched_switch 'irq:*' 'nmi:*' > /sys/kernel/tracing/set_event`");
  }

  [[nodiscard]] std::size_t lane_count() const override { return other_lanes_ + lanes_.count(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return index < other_lanes_ ? other_->open_lane(index) : lanes_.open(index - other_lanes_);
  }

 private:
  std::unique_ptr<model::Source> other_;
  std::size_t other_lanes_ = 0;
  CpuLanes lanes_;
};

void require_overlap(const model::TraceInfo& info, const model::Account& own, const File& file,
                     const CpuLanes& text) {
  if (own.kept == 0) return;
  const std::uint64_t start = std::min(own.first_tsc, info.process.origin.value_or(UINT64_MAX));
  const bool is_before = text.last_tsc() < start;
  if (!is_before && text.first_tsc() <= own.last_tsc) return;
  const std::string distance = format_duration(
      model::TimeScale(info.process.tsc_rate)
          .ns(is_before ? start - text.last_tsc() : text.first_tsc() - own.last_tsc));
  throw Error(file.name() + (is_before ? " ends " : " begins ") + distance +
              (is_before ? " before " : " after ") + info.path + (is_before ? " begins" : " ends") +
              ", so they are from different runs or clocks; record both at once with "
              "`shmtrace_record " +
              spelled(Setting::kernel) + "`, or check `cat /sys/kernel/tracing/trace_clock`");
}

}  // namespace

bool is_text(const File& file) {
  constexpr std::uint64_t kJudgedBytes = 1 << 20;
  if (file.read_string(0, 10) == "\x17\x08\x44tracing") {
    throw Error(file.name() + " is a binary file of trace-cmd; read its text with `trace-cmd " +
                "report -t -i " + file.name() + " | shmtrace " + spelled(Setting::file) + " -`");
  }
  LineReader lines(file);
  for (auto line = lines.next(); line && lines.bytes_read() <= kJudgedBytes; line = lines.next()) {
    const std::string_view text = unindented(*line);
    if (EventLine event; parse_event_line(*line, event) || parse_graph_line(*line) ||
                         parse_loss_line(*line) || text.starts_with("# tracer: ")) {
      return true;
    }
    if (is_stack_heading(text)) {
      throw Error(file.name() + " is the kernel's stack_trace, which has no events; read it with " +
                  "`shmtrace stack " + spelled(Setting::file) + " " + file.name() + "`");
    }
  }
  return false;
}

std::unique_ptr<model::Source> open_text(const File& file, const ClockOptions& clock,
                                         model::Problems& problems) {
  auto source = std::make_unique<TextSource>(problems);
  source->info().path = file.name();
  source->info().format = kTextFormat;
  source->read(file, clock);
  return source;
}

std::unique_ptr<model::Source> merge_text(std::unique_ptr<model::Source> trace, const File& file,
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
  auto source = std::make_unique<TextSource>(std::move(trace));
  require_overlap(info, own, file, source->read(file, clock));
  return source;
}

}  // namespace shmtrace::ftrace
