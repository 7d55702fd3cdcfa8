#include "analysis/causes/cpu_timeline.hpp"

#include <algorithm>
#include <array>

#include "base/clock.hpp"

namespace shmtrace::analysis {
namespace {

using model::Event;
using Role = KernelShape::Role;

constexpr std::size_t kAbsent = KernelShape::kAbsent;

std::size_t find_argument(const catalog::Description& tracepoint, std::string_view name) {
  const auto found = std::ranges::find(tracepoint.arguments, name, &catalog::Argument::name);
  return found == tracepoint.arguments.end()
             ? kAbsent
             : static_cast<std::size_t>(found - tracepoint.arguments.begin());
}

bool is_text(const catalog::Description& tracepoint, std::size_t argument) noexcept {
  return argument != kAbsent && tracepoint.arguments[argument].type == catalog::Type::string;
}

std::size_t find_number(const catalog::Description& tracepoint, std::string_view name) {
  const std::size_t argument = find_argument(tracepoint, name);
  return is_text(tracepoint, argument) ? kAbsent : argument;
}

std::string_view text_or(const Event& event, std::size_t argument, std::string_view otherwise) {
  const std::string_view text = is_text(*event.tracepoint, argument) ? event.text(argument) : "";
  return text.empty() ? otherwise : text;
}

/// As in a graph without the column of tasks.
bool has_no_task(const Event& event) {
  return event.owner == kIdleTask && !event.tracepoint->arguments.empty() &&
         text_or(event, 0, "") == "<...>";
}

}  // namespace

bool KernelShape::is_noise(const catalog::Description& tracepoint) {
  struct Noise {
    std::string_view event;
    CauseKind kind;
    std::string_view name;
  };
  constexpr std::array<Noise, 4> kNoises = {{{"thread_noise", CauseKind::task, "comm"},
                                             {"irq_noise", CauseKind::irq, "desc"},
                                             {"softirq_noise", CauseKind::softirq, "action"},
                                             {"nmi_noise", CauseKind::nmi, ""}}};
  const auto* noise = std::ranges::find(kNoises, tracepoint.name, &Noise::event);
  if (noise == kNoises.end() || find_number(tracepoint, "duration") == kAbsent) return false;
  kind = noise->kind;
  name = find_argument(tracepoint, noise->name);
  number = find_number(tracepoint, "duration");
  role = Role::noise;
  return true;
}

KernelShape::KernelShape(const catalog::Description& tracepoint,
                         std::span<const catalog::Description> all, CauseLabels& labels) {
  const std::string_view full_name = tracepoint.name;
  is_among_noise = std::ranges::any_of(
      all, [](const catalog::Description& each) { return each.name.ends_with("_noise"); });
  if (is_noise(tracepoint)) return;
  if (full_name == "sched_switch") {
    name = find_argument(tracepoint, "next_comm");
    number = find_number(tracepoint, "next_pid");
    previous_name = find_argument(tracepoint, "prev_comm");
    previous_state = find_argument(tracepoint, "prev_state");
    if (number != kAbsent) role = Role::task_switch;
    return;
  }
  if (full_name == "task_rename") {
    name = find_argument(tracepoint, "newcomm");
    number = find_number(tracepoint, "pid");  // Some kernels leave it out.
    role = Role::task_rename;
    return;
  }
  if (full_name == "nmi_handler") {
    name = find_argument(tracepoint, "handler");
    number = find_number(tracepoint, "delta_ns");
    if (number != kAbsent) role = Role::nmi;
    return;
  }
  const bool is_entry = full_name.ends_with("_entry");
  if (!is_entry && !full_name.ends_with("_exit")) return;
  const std::string stem_name(full_name.substr(0, full_name.rfind('_')));
  if (stem_name == "irq_handler") {
    name = find_argument(tracepoint, "name");
    number = find_number(tracepoint, "irq");
  } else if (stem_name == "softirq") {
    kind = CauseKind::softirq;
    name = find_argument(tracepoint, "action");
    number = find_number(tracepoint, "vec");
  } else if (stem_name == "ipi") {
    name = find_argument(tracepoint, "reason");
  } else if (find_argument(tracepoint, "vector") == kAbsent) {
    return;
  }
  if (std::ranges::count(all, stem_name + "_exit", &catalog::Description::name) == 0) return;
  role = is_entry ? Role::entry : Role::exit;
  stem = labels.of(kind, stem_name);
}

bool goes_to_sleep(const Event& event, const KernelShape& shape) noexcept {
  constexpr std::uint64_t kSleepingStates = 0xff;  // The bit above says "preempted".
  if (shape.previous_state == kAbsent) return false;
  if (is_text(*event.tracepoint, shape.previous_state)) {
    return !text_or(event, shape.previous_state, "R").starts_with('R');
  }
  return (event.number(shape.previous_state) & kSleepingStates) != 0;
}

Span CpuTimeline::present(std::uint64_t to) const noexcept {
  return {closed_, to, frames_.empty() ? task_label_ : frames_.back().label, task_,
          task_ != kNoTask};
}

void CpuTimeline::close(std::uint64_t to, std::vector<Span>& out) {
  if (to <= closed_) return;
  out.push_back(present(to));
  closed_ = to;
}

void CpuTimeline::look_ahead(std::uint64_t tsc, bool is_traced, std::vector<Span>& out) const {
  out.insert(out.end(), held_.all().begin(), held_.all().end());
  const std::uint64_t known = std::max(closed_, is_traced ? tsc : std::min(tsc, seen_));
  const std::uint64_t lost = std::min(tsc, lost_until_);
  if (lost > closed_) {
    out.push_back({.from = closed_, .to = lost, .is_lost = true});
  } else {
    out.push_back(present(known));
  }
  if (tsc > out.back().to) out.push_back({.from = out.back().to, .to = tsc, .task = task_});
}

void CpuTimeline::lose(const model::Loss& loss, std::vector<Span>& out) {
  release(out);
  if (lost_until_ <= closed_) {
    close(seen_, out);
    if (loss.from > closed_) out.push_back({.from = closed_, .to = loss.from, .task = task_});
    seen_ = closed_ = std::max(closed_, loss.from);
  }
  lost_until_ = std::max({lost_until_, loss.until, closed_ + 1});
  frames_.clear();
  task_ = leaving_task_ = kNoTask;
  task_label_ = kNoLabel;
}

/// The event is of a task that no switch has brought in, so nothing says since when it has run.
void CpuTimeline::find_task(const Event& event, std::uint64_t tsc, std::vector<Span>& out) {
  close(seen_, out);
  if (const std::uint64_t lost = std::min(tsc, std::exchange(lost_until_, 0)); lost > closed_) {
    out.push_back({.from = closed_, .to = lost, .is_lost = true});
    closed_ = lost;
  }
  task_ = has_no_task(event) ? kNoTask : event.owner;
  out.push_back({.from = closed_, .to = tsc, .task = task_});
  closed_ = tsc;
  frames_.clear();
  const std::size_t name = event.tracepoint->arguments.empty() ? kAbsent : 0;
  task_label_ =
      task_ != kNoTask ? labels_.of(CauseKind::task, text_or(event, name, "<...>")) : kNoLabel;
}

/// The frames from `depth` on ended unseen, so nothing is known since the last boundary.
void CpuTimeline::drop_frames(std::size_t depth, std::uint64_t tsc, std::vector<Span>& out) {
  if (depth >= frames_.size()) return;
  frames_.back().label = kNoLabel;
  close(tsc, out);
  frames_.resize(depth);
}

void CpuTimeline::enter(const Event& event, const KernelShape& shape, std::vector<Span>& out) {
  // A softirq interrupts only a task, and nothing interrupts itself.
  const bool is_hard = shape.kind == CauseKind::irq;
  const auto same = std::ranges::find(frames_, shape.stem, &Frame::stem);
  drop_frames(is_hard ? static_cast<std::size_t>(same - frames_.begin()) : 0, seen_, out);
  close(seen_, out);
  std::uint32_t label = shape.stem;
  if (const std::string_view name = text_or(event, shape.name, ""); !name.empty()) {
    label = labels_.of(shape.kind, name);
  } else if (shape.number != kAbsent) {
    label = labels_.of(shape.kind, std::to_string(event.number(shape.number)));
  }
  frames_.push_back({shape.stem, label, is_hard});
}

void CpuTimeline::leave(const KernelShape& shape, std::vector<Span>& out) {
  const auto frame = std::ranges::find(frames_, shape.stem, &Frame::stem);
  if (frame == frames_.end()) return;
  drop_frames(static_cast<std::size_t>(frame - frames_.begin()) + 1, seen_, out);
  close(seen_, out);
  frames_.pop_back();
}

void CpuTimeline::switch_task(const Event& event, const KernelShape& shape,
                              std::vector<Span>& out) {
  // A real-time kernel preempts softirqs.
  if (!frames_.empty() && frames_.back().is_hard) drop_frames(0, seen_, out);
  if (const std::string_view name = text_or(event, shape.previous_name, ""); !name.empty()) {
    task_label_ = labels_.of(CauseKind::task, name);  // It may have called exec.
  }
  close(seen_, out);
  frames_.clear();
  leaving_task_ = std::exchange(task_, static_cast<std::uint32_t>(event.number(shape.number)));
  task_label_ = labels_.of(CauseKind::task, text_or(event, shape.name, "<...>"));
}

/// Its duration leaves out what interrupted it, and has been reported before it.
void CpuTimeline::take_noise(const Event& event, const KernelShape& shape, std::vector<Span>& out) {
  const bool is_task = shape.kind == CauseKind::task;
  if (is_task && event.owner == leaving_task_) return;  // The switch has said all that it says.
  close(seen_, fresh_);
  held_.hold(fresh_);
  const std::string_view name = text_or(event, shape.name, is_task ? "<...>" : name_of(shape.kind));
  held_.claim(rescale(event.number(shape.number), tsc_rate_, kNsPerSecond),
              labels_.of(shape.kind, name), event.owner, labels_);
  if (!is_task) return;
  // It is written as the task leaves the CPU.
  release(out);
  task_ = kNoTask;
  task_label_ = kNoLabel;
}

void CpuTimeline::take(const Event& event, const KernelShape& shape, std::vector<Span>& out) {
  constexpr std::size_t kMostHeld = 512;
  if (!shape.is_among_noise) return follow(event, shape, out);
  follow(event, shape, fresh_);
  held_.hold(fresh_);
  if (shape.role == Role::noise && event.has_arguments()) take_noise(event, shape, out);
  held_.release(shape.role == Role::task_switch ? 0 : kMostHeld, out);
}

void CpuTimeline::follow(const Event& event, const KernelShape& shape, std::vector<Span>& out) {
  const Role role = event.has_arguments() ? shape.role : Role::other;
  const std::uint64_t tsc = std::max(event.tsc, seen_);
  std::uint64_t start = tsc;
  if (role == Role::nmi) {
    // It is stamped at its end, and its length is in nanoseconds under every clock.
    const std::uint64_t ticks = rescale(event.number(shape.number), tsc_rate_, kNsPerSecond);
    start = std::max(tsc - std::min(ticks, tsc), closed_);
  }
  // A switch is traced a moment before it happens, so the old task may still write an event.
  const bool is_mid_switch = event.owner == leaving_task_ &&
                             (role == Role::other || role == Role::nmi || role == Role::noise);
  if (!is_mid_switch) {
    leaving_task_ = kNoTask;
    const bool is_new = event.owner != task_ || task_ == kNoTask;
    if (is_new && (!has_no_task(event) || !has_events_ || lost_until_ != 0))
      find_task(event, std::max(start, seen_), out);
  }
  has_events_ = true;
  seen_ = tsc;
  if (role == Role::task_switch) switch_task(event, shape, out);
  if (role == Role::task_rename &&
      (shape.number == kAbsent || event.number(shape.number) == task_)) {
    close(seen_, out);
    task_label_ = labels_.of(CauseKind::task, text_or(event, shape.name, "<...>"));
  }
  if (role == Role::entry) enter(event, shape, out);
  if (role == Role::exit) leave(shape, out);
  if (role != Role::nmi) return;
  close(start, out);
  frames_.push_back(
      {kNoLabel, labels_.of(CauseKind::nmi, text_or(event, shape.name, "nmi")), true});
  close(tsc, out);
  frames_.pop_back();
}

}  // namespace shmtrace::analysis
