#include "analysis/causes/cpu_timeline.hpp"

#include <algorithm>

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

}  // namespace

std::uint32_t CauseLabels::of(CauseKind kind, std::string_view name) {
  constexpr std::size_t kMostNames = 16'384;
  auto found = labels_.find({kind, name});
  if (found == labels_.end() && causes_.size() >= kMostNames) {
    name = "(others)";
    found = labels_.find({kind, name});
  }
  if (found != labels_.end()) return found->second;
  const Cause& cause = causes_.emplace_back(Cause{kind, std::string(name)});
  return labels_[{kind, cause.name}] = static_cast<std::uint32_t>(causes_.size() - 1);
}

KernelShape::KernelShape(const catalog::Description& tracepoint,
                         std::span<const catalog::Description> all, CauseLabels& labels) {
  const std::string_view full_name = tracepoint.name;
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
  out.push_back({.from = closed_, .to = tsc, .task = event.owner});
  closed_ = tsc;
  frames_.clear();
  task_ = event.owner;
  const std::size_t name = event.tracepoint->arguments.empty() ? kAbsent : 0;
  task_label_ = labels_.of(CauseKind::task, text_or(event, name, "<...>"));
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

void CpuTimeline::take(const Event& event, const KernelShape& shape, std::vector<Span>& out) {
  const Role role = event.has_arguments() ? shape.role : Role::other;
  const std::uint64_t tsc = std::max(event.tsc, seen_);
  std::uint64_t start = tsc;
  if (role == Role::nmi) {
    // It is stamped at its end, and its length is in nanoseconds under every clock.
    const std::uint64_t ticks = rescale(event.number(shape.number), tsc_rate_, kNsPerSecond);
    start = std::max(tsc - std::min(ticks, tsc), closed_);
  }
  // A switch is traced a moment before it happens, so the old task may still write an event.
  const bool is_mid_switch =
      event.owner == leaving_task_ && (role == Role::other || role == Role::nmi);
  if (!is_mid_switch) {
    leaving_task_ = kNoTask;
    if (event.owner != task_ || task_ == kNoTask) find_task(event, std::max(start, seen_), out);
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
