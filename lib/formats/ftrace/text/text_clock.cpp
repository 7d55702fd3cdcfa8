#include "formats/ftrace/text/text_clock.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/setting.hpp"

namespace shmtrace::ftrace {
namespace {

std::string trace_again_on(const std::string& clock) {
  return "trace again after `echo " + clock + " > /sys/kernel/tracing/trace_clock`";
}

}  // namespace

void TextClock::decide(Stamp::Form form) {
  form_ = form;
  counts_ticks_ = form == Stamp::Form::count || options_.name == ClockName::x86_tsc;
  if (form == Stamp::Form::count && options_.name == ClockName::mono) {
    throw UsageError(
        file_ + " has whole-number timestamps, which the mono clock does not give; leave out " +
        spelled(Setting::kernel_clock) + " if they are x86-tsc");
  }
  if (is_merged_) {
    decide_merged();
  } else {
    decide_alone();
  }
}

void TextClock::decide_alone() {
  if (counts_ticks_ && options_.tsc_rate == 0) {
    throw UsageError(file_ + " counts ticks of the x86-tsc clock and does not say how fast; add " +
                     spelled(Setting::tsc_rate) +
                     " "
                     "HZ, which `dmesg | grep tsc:` or `shmtrace info` shows on the traced "
                     "machine, or merge it with a trace by " +
                     spelled(Setting::kernel_trace));
  }
  if (!counts_ticks_ && options_.tsc_rate != 0) {
    trace_.problems().warn(spelled(Setting::tsc_rate) + " is ignored, since " + file_ +
                           " is in seconds; add " + spelled(Setting::kernel_clock) +
                           " x86-tsc if those are ticks in fact");
  }
  model::Process& process = trace_.info().process;
  process.tsc_rate = counts_ticks_ ? options_.tsc_rate : kNsPerSecond;
  if (counts_ticks_) process.clock = abi::Clock::x86_tsc;
  if (options_.name == ClockName::mono) process.clock = abi::Clock::monotonic;
  if (form_ == Stamp::Form::absent) {
    trace_.info().add_note(
        "its lines have no timestamps, so calls are laid end to end and only their order and "
        "durations are real; the option funcgraph-abstime adds times");
  }
}

void TextClock::decide_merged() {
  const model::TraceInfo& info = trace_.info();
  const bool is_on_tsc = info.process.clock.value_or(abi::Clock::x86_tsc) == abi::Clock::x86_tsc;
  if (form_ == Stamp::Form::absent) {
    throw Error(file_ +
                " has no timestamps, so it cannot be merged; save it again after `echo "
                "funcgraph-abstime > /sys/kernel/tracing/trace_options`");
  }
  if (form_ == Stamp::Form::relative) {
    throw Error(file_ +
                " counts time from its own start, so it cannot be merged; save it again "
                "after `echo nolatency-format > /sys/kernel/tracing/trace_options`");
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
  if (options_.name != ClockName::mono) {
    throw UsageError(file_ + " is in seconds and does not say of which clock; add " +
                     spelled(Setting::kernel_clock) +
                     " mono if "
                     "that was its trace_clock. The default, local, cannot be aligned: " +
                     trace_again_on(is_on_tsc ? "x86-tsc" : "mono"));
  }
  pairs_ = info.clock_pairs;
  std::ranges::sort(pairs_, {}, &abi::ClockPair::monotonic_ns);
  nearby_.process.tsc_rate = info.process.tsc_rate;
}

std::uint64_t TextClock::ticks_of_monotonic(std::uint64_t ns) {
  const auto after = std::ranges::upper_bound(pairs_, ns, {}, &abi::ClockPair::monotonic_ns);
  nearby_.clock_pairs.assign(after - (after != pairs_.begin() ? 1 : 0),
                             after + (after != pairs_.end() ? 1 : 0));
  return nearby_.tsc_of_monotonic(ns).value_or(0);
}

std::uint64_t TextClock::ns(std::uint64_t span) const noexcept {
  return counts_ticks_ ? rescale(span, kNsPerSecond, trace_.info().process.tsc_rate) : span;
}

}  // namespace shmtrace::ftrace
