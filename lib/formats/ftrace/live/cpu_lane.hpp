#pragma once

#include <vector>

#include "formats/ftrace/live/cpu_buffer.hpp"
#include "formats/ftrace/live/decoder.hpp"
#include "model/source.hpp"

namespace shmtrace::tracefs {

/// One CPU's kernel events from one or two tracers, in time order, with their losses.
class CpuLane : public model::Lane {
 public:
  /// The CPU has been traced without a break from `since` on. If it was left out of the capture
  /// from `missed_from` until then, the lane starts with that loss.
  CpuLane(std::uint32_t cpu, std::vector<CpuBuffer> buffers, Decoder& decoder, std::uint64_t since,
          std::optional<std::uint64_t> missed_from);

  /// Lets read() give the events up to this time, which must have passed. Until then, a buffer that
  /// is empty could still gain an event that is older than another buffer's.
  void reach(std::uint64_t tsc, bool is_last) noexcept;
  /// Whatever follows the events up to the reach may be missing. Only the first call counts.
  void break_off() noexcept { is_broken_off_ = true; }
  bool read(model::Words& out) override;

 private:
  struct Input {
    CpuBuffer buffer;
    std::uint64_t last_tsc;
    bool is_drained = true;  ///< Up to the reach.
  };

  [[nodiscard]] Input* oldest();
  void take(Input& input, model::Words& out);
  void finish(model::Words& out);

  std::vector<Input> inputs_;
  Decoder& decoder_;
  model::Words opening_;
  std::uint64_t since_;
  std::uint64_t reach_ = 0;
  bool must_finish_ = false;
  bool is_broken_off_ = false;
  bool has_shown_break_ = false;
};

}  // namespace shmtrace::tracefs
