#pragma once

#include "formats/ftrace/text/cpu_lanes.hpp"
#include "formats/ftrace/text/event_table.hpp"
#include "formats/ftrace/text/open_calls.hpp"
#include "formats/ftrace/text/saved_clock.hpp"

namespace shmtrace::ftrace {

/// Turns what one line says into events: it gives them their time, their fields and their lane.
/// Whatever returns false has written nothing.
class EventWriter {
 public:
  EventWriter(const File& file, SavedClock& clock, model::Source& trace, CpuLanes& lanes)
      : clock_(clock), lanes_(lanes), table_(trace.info().tracepoints), calls_(file) {}

  /// Comes first for each line. A time that is relative or absent follows those before it.
  [[nodiscard]] bool place(Stamp& stamp) {
    if (!clock_.accepts(stamp.form)) return false;
    if (stamp.form == Stamp::Form::absent) stamp.value = now_;
    if (!section_start_) section_start_ = stamp.form == Stamp::Form::relative ? now_ : stamp.value;
    if (stamp.form == Stamp::Form::relative) stamp.value += *section_start_;
    now_ = std::max(now_, stamp.value);
    return true;
  }
  /// A tracer's header begins another output, whose relative times start again.
  void begin_section() noexcept { section_start_.reset(); }

  bool add_text(const EventLine& at, std::string_view name, std::string_view text);
  /// Of the text that was added last.
  [[nodiscard]] Wording wording() const noexcept { return table_.wording(); }
  /// Replaces the event that was added last, when further lines have turned out to be its own.
  void replace_text(const EventLine& at, std::string_view name, std::string_view text);
  /// For any step but a comment.
  bool add_step(EventLine at, const GraphStep& step);

  [[nodiscard]] OpenCalls& calls() noexcept { return calls_; }

 private:
  bool add(const EventLine& at, std::optional<std::uint32_t> id);
  [[nodiscard]] std::uint64_t after_leaves(const EventLine& at) const noexcept;

  SavedClock& clock_;
  CpuLanes& lanes_;
  EventTable table_;
  OpenCalls calls_;
  Fields fields_;
  std::uint64_t now_ = 0;
  std::optional<std::uint64_t> section_start_;
  /// For each CPU, the stamp and the end of its last leaf call. Stamps are rounded down and
  /// durations are not, so the next line may seem to lie inside it.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> leaf_ends_;
};

}  // namespace shmtrace::ftrace
