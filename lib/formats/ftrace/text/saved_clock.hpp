#pragma once

#include <string>
#include <vector>

#include "formats/ftrace/text/clock_options.hpp"
#include "formats/ftrace/text/event_line.hpp"
#include "model/source.hpp"

namespace shmtrace::ftrace {

/// Puts the times of a saved kernel trace on a trace's clock, or refuses to.
class SavedClock {
 public:
  /// Unless the file is merged with `trace`, that is the file's own, and gets its clock from it.
  SavedClock(std::string file, const ClockOptions& options, model::Source& trace, bool is_merged);

  /// The first timestamp decides between ticks and seconds, and throws if it cannot be used.
  [[nodiscard]] bool accepts(Stamp::Form form) { return form_ == form || accepts_other(form); }
  /// In place of accepts(), for a file that names its trace_clock. `rate` is 0 if it states none.
  void take_name(const std::string& name, std::uint64_t rate);
  /// Throws if lines were not accepted and nothing else was there.
  void finish(bool has_events);

  [[nodiscard]] std::uint64_t ticks(std::uint64_t value) {
    if (offset_ != 0) [[unlikely]]
      value = shifted(value);
    return pairs_.empty() ? value : ticks_of_monotonic(value);
  }
  /// A duration in the unit of the file's timestamps.
  [[nodiscard]] std::uint64_t span_of(std::uint64_t ns) const noexcept;

 private:
  bool accepts_other(Stamp::Form form);
  void decide(Stamp::Form form);
  void decide_alone();
  void decide_merged();
  [[nodiscard]] std::uint64_t shifted(std::uint64_t value) const;
  std::uint64_t ticks_of_monotonic(std::uint64_t ns);

  std::string file_;
  ClockOptions options_;
  model::Source& trace_;
  bool is_merged_;
  std::string stated_name_;
  std::optional<Stamp::Form> form_;
  bool counts_ticks_ = false;
  bool has_untimed_lines_ = false;
  std::string refusal_;
  std::int64_t offset_ = 0;  ///< In the file's unit.

  std::vector<abi::ClockPair> pairs_;  ///< In order, if the file is merged on the mono clock.
  /// Has only the pairs around the last time, since a long recording has too many to search.
  model::TraceInfo nearby_;
};

}  // namespace shmtrace::ftrace
