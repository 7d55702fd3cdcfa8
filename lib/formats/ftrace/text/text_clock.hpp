#pragma once

#include <string>
#include <vector>

#include "formats/ftrace/text/clock_options.hpp"
#include "formats/ftrace/text/event_line.hpp"
#include "model/source.hpp"

namespace shmtrace::ftrace {

/// Puts the text's times on a trace's clock, or refuses to.
class TextClock {
 public:
  /// Unless the text is merged with `trace`, that is the text's own, and gets its clock from it.
  TextClock(std::string file, const ClockOptions& options, model::Source& trace, bool is_merged)
      : file_(std::move(file)), options_(options), trace_(trace), is_merged_(is_merged) {}

  /// The first form decides, and throws if it cannot be used. Others are not accepted after it.
  [[nodiscard]] bool accepts(Stamp::Form form) {
    if (!form_) decide(form);
    return form_ == form;
  }

  [[nodiscard]] std::uint64_t ticks(std::uint64_t value) {
    return pairs_.empty() ? value : ticks_of_monotonic(value);
  }
  /// Of a span in the text's unit.
  [[nodiscard]] std::uint64_t ns(std::uint64_t span) const noexcept;

 private:
  void decide(Stamp::Form form);
  void decide_alone();
  void decide_merged();
  std::uint64_t ticks_of_monotonic(std::uint64_t ns);

  std::string file_;
  ClockOptions options_;
  model::Source& trace_;
  bool is_merged_;
  std::optional<Stamp::Form> form_;
  bool counts_ticks_ = false;

  std::vector<abi::ClockPair> pairs_;  ///< In order, if the text is merged on the mono clock.
  /// Has only the pairs around the last time, since a long recording has too many to search.
  model::TraceInfo nearby_;
};

}  // namespace shmtrace::ftrace
