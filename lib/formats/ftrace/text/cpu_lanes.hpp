#pragma once

#include <vector>

#include "formats/ftrace/text/event_line.hpp"
#include "formats/ftrace/text/fields.hpp"
#include "model/spool.hpp"

namespace shmtrace::ftrace {

/// Sorts a saved trace's events and losses into a lane for each CPU, kept in a temporary file.
class CpuLanes {
 public:
  explicit CpuLanes(model::Problems& problems) : spool_(problems) {}

  void add(std::uint32_t number, std::uint64_t tsc, std::uint32_t id, const Task& task,
           const Fields& fields);
  /// `record` is whole, and gets the time `tsc`.
  void add(std::uint32_t number, std::uint64_t tsc, model::Record record);
  /// Removes the event that was added last, which was this CPU's.
  void take_back(std::uint32_t number) { cpus_[number].words.resize(last_record_); }
  /// The hole runs from the CPU's previous event to its next.
  void lose(const LossLine& loss);
  /// CPUs that have had no event yet may have lost their oldest. `count` is 0 unless it is known
  /// to be all one CPU's.
  void lose_oldest(std::uint64_t count) noexcept { oldest_lost_ = count; }
  void finish();

  /// After finish(). Lanes are in the order of their CPUs.
  [[nodiscard]] std::size_t count() const noexcept { return used_.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open(std::size_t index) {
    return spool_.open_lane(used_.at(index));
  }
  [[nodiscard]] bool has_events() const noexcept { return first_tsc_ <= last_tsc_; }
  [[nodiscard]] std::uint64_t first_tsc() const noexcept { return first_tsc_; }
  [[nodiscard]] std::uint64_t last_tsc() const noexcept { return last_tsc_; }

  struct BackwardSteps {
    std::uint64_t count = 0;
    std::uint64_t longest_ticks = 0;
    std::uint32_t cpu = 0;  ///< Of the longest.
  };
  [[nodiscard]] const BackwardSteps& backward_steps() const noexcept { return backward_steps_; }

 private:
  struct Cpu {
    model::Words words;
    std::uint64_t previous_tsc = 0;
    std::uint64_t lost = 0;
    bool has_uncounted_loss = false;
    bool is_used = false;
  };

  Cpu& cpu_at(std::uint32_t number);
  model::Words& words_for(std::uint32_t number, std::uint64_t tsc);
  static void place_losses(Cpu& cpu, std::uint64_t until);

  model::Spool spool_;
  std::vector<Cpu> cpus_;
  std::vector<std::uint32_t> used_;
  std::optional<std::uint64_t> oldest_lost_;
  std::uint64_t first_tsc_ = UINT64_MAX;
  std::uint64_t last_tsc_ = 0;
  std::size_t last_record_ = 0;
  BackwardSteps backward_steps_;
};

}  // namespace shmtrace::ftrace
