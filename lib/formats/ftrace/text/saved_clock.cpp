#include "formats/ftrace/text/saved_clock.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"

namespace shmtrace::ftrace {
namespace {

using StampForm = Stamp::Form;

std::string trace_again_on(const std::string& clock) {
  return "trace again after `echo " + clock + " > /sys/kernel/tracing/trace_clock`";
}

}  // namespace

SavedClock::SavedClock(std::string file, const ClockOptions& options, model::Source& trace,
                       bool is_merged)
    : file_(std::move(file)), options_(options), trace_(trace), is_merged_(is_merged) {
  if (!is_merged) trace.info().process.tsc_rate = kNsPerSecond;
  trace.info().is_kernel_shifted = options.offset_ns.has_value();
}

bool SavedClock::accepts_other(StampForm form) {
  if (is_merged_ && (form == StampForm::absent || form == StampForm::relative)) {
    const bool is_absent = form == StampForm::absent;
    refusal_ = file_ + (is_absent ? " has no timestamps" : " counts time from its own start") +
               ", so it cannot be merged; save it again after `echo " +
               (is_absent ? "funcgraph-abstime" : "nolatency-format") +
               " > /sys/kernel/tracing/trace_options`";
    return false;
  }
  if (form == StampForm::absent) return has_untimed_lines_ = true;
  if (!form_) decide(form);
  return (form_ == StampForm::count) == (form == StampForm::count);
}

void SavedClock::take_name(const std::string& name, std::uint64_t rate) {
  stated_name_ = name;
  const ClockName stated = clock_named(name == "tsc2nsec" || name == "ppc-tb" ? "x86-tsc" : name);
  // trace-cmd gives every instance the name of the top level's clock, so the user may know better.
  if (options_.name == ClockName::unnamed) {
    options_.name = stated;
  } else if (options_.name != stated && !name.empty()) {
    trace_.problems().warn(file_ + " names the clock " + in_quotes(name) + ", which " +
                           spelled(Setting::kernel_clock) + " overrides");
  }
  if (!is_merged_ && options_.tsc_rate == 0) options_.tsc_rate = rate;
  const bool counts = options_.name == ClockName::x86_tsc || options_.name == ClockName::counter;
  decide(counts ? StampForm::count : StampForm::seconds);
}

void SavedClock::decide(StampForm form) {
  form_ = form;
  counts_ticks_ = options_.name == ClockName::x86_tsc ||
                  (form == StampForm::count && options_.name != ClockName::counter);
  if (form == StampForm::count && options_.name == ClockName::mono) {
    throw UsageError(
        file_ + " has whole-number timestamps, which the mono clock does not give; leave out " +
        spelled(Setting::kernel_clock) + " if they are x86-tsc");
  }
  if (is_merged_) {
    decide_merged();
  } else {
    decide_alone();
  }
  const std::int64_t ns = options_.offset_ns.value_or(0);
  const auto size = static_cast<std::int64_t>(
      std::min<std::uint64_t>(span_of(static_cast<std::uint64_t>(std::abs(ns))), INT64_MAX));
  offset_ = ns < 0 ? -size : size;
}

void SavedClock::decide_alone() {
  if (counts_ticks_ && options_.tsc_rate == 0) {
    throw UsageError(file_ + " counts ticks of the x86-tsc clock and does not say how fast; add " +
                     spelled(Setting::tsc_rate) +
                     " HZ, which `dmesg | grep tsc:` or `shmtrace info` shows on the traced "
                     "machine, or merge it with a trace by " +
                     spelled(Setting::kernel_trace) + ". If its clock was counter or uptime, say " +
                     "so with " + spelled(Setting::kernel_clock));
  }
  model::Process& process = trace_.info().process;
  process.tsc_rate = counts_ticks_ ? options_.tsc_rate : kNsPerSecond;
  if (counts_ticks_) process.clock = abi::Clock::x86_tsc;
  if (options_.name == ClockName::mono) process.clock = abi::Clock::monotonic;
  if (options_.name == ClockName::counter && form_ == StampForm::count) {
    trace_.info().add_note(
        "its clock counts events or jiffies, so only the order is real; each count shows as a "
        "nanosecond");
  }
}

void SavedClock::decide_merged() {
  const model::TraceInfo& info = trace_.info();
  const bool is_on_tsc = info.process.clock.value_or(abi::Clock::x86_tsc) == abi::Clock::x86_tsc;
  const std::string advice = trace_again_on(is_on_tsc ? "x86-tsc" : "mono");
  if (options_.name == ClockName::counter) {
    throw Error(file_ + " is on a clock that counts no time, so it cannot be merged; " + advice);
  }
  if (options_.tsc_rate != 0 && options_.tsc_rate != info.process.tsc_rate) {
    trace_.problems().warn(spelled(Setting::tsc_rate) + " is ignored, since " + info.path +
                           " has its own");
  }
  if (counts_ticks_) {
    if (is_on_tsc) return;
    throw Error(file_ + " is on the x86-tsc clock and " + info.path + " is not; " +
                trace_again_on("mono") + ", and add " + spelled(Setting::kernel_clock) + " mono");
  }
  if (info.clock_pairs.empty()) {
    throw Error(file_ + " is in seconds, and " + info.path +
                " does not pair its ticks with any such clock; " + trace_again_on("x86-tsc"));
  }
  if (options_.name != ClockName::mono && !options_.offset_ns) {
    const std::string or_offset = ", or give the time that mono is ahead of it with " +
                                  spelled(Setting::clock_offset) + " kernel=TIME";
    if (!stated_name_.empty()) {
      throw UsageError(file_ + " is on the clock " + in_quotes(stated_name_) +
                       ", which cannot be aligned; " + advice + or_offset);
    }
    throw UsageError(file_ + " is in seconds and does not say of which clock; add " +
                     spelled(Setting::kernel_clock) +
                     " mono if that was its trace_clock. The default, local, cannot be aligned: " +
                     advice + or_offset);
  }
  pairs_ = info.clock_pairs;
  std::ranges::sort(pairs_, {}, &abi::ClockPair::monotonic_ns);
  nearby_.process.tsc_rate = info.process.tsc_rate;
}

void SavedClock::finish(bool has_events) {
  if (!refusal_.empty() && !has_events) throw Error(refusal_);
  if (!refusal_.empty()) trace_.problems().damage("part of " + refusal_);
  if (!is_merged_ && !counts_ticks_ && options_.tsc_rate != 0 && form_) {
    trace_.problems().warn(spelled(Setting::tsc_rate) + " is ignored, since " + file_ +
                           " is in seconds; add " + spelled(Setting::kernel_clock) +
                           " x86-tsc if those are ticks in fact");
  }
  if (!has_untimed_lines_) return;
  trace_.info().add_note(
      "its calls have no timestamps, so they are laid end to end and only their order and "
      "durations are real; the option funcgraph-abstime adds times");
}

std::uint64_t SavedClock::shifted(std::uint64_t value) const {
  std::uint64_t sum = 0;
  if (!__builtin_add_overflow(value, offset_, &sum)) return sum;
  throw UsageError(spelled(Setting::clock_offset) + " moves the timestamp " +
                   std::to_string(value) + " of " + file_ +
                   " off its clock; check its sign and unit");
}

std::uint64_t SavedClock::ticks_of_monotonic(std::uint64_t ns) {
  const auto after = std::ranges::upper_bound(pairs_, ns, {}, &abi::ClockPair::monotonic_ns);
  nearby_.clock_pairs.assign(after - (after != pairs_.begin() ? 1 : 0),
                             after + (after != pairs_.end() ? 1 : 0));
  return nearby_.tsc_of_monotonic(ns).value_or(0);
}

std::uint64_t SavedClock::span_of(std::uint64_t ns) const noexcept {
  return counts_ticks_ ? rescale(ns, trace_.info().process.tsc_rate, kNsPerSecond) : ns;
}

}  // namespace shmtrace::ftrace
