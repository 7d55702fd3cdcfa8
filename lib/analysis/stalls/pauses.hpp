// Finds each thread's longest stalls, or its longest silences if it wrote no stall.
#pragma once

#include "analysis/stalls/busy_pauses.hpp"
#include "analysis/stalls/recent_pauses.hpp"
#include "read/core/pass.hpp"

namespace shmtrace::analysis {

/// All of a thread's stalls in the selected time.
struct StallSum {
  std::uint64_t count = 0;
  std::uint64_t ns = 0;
};

/// The longest pauses of each thread, before anything says what they delayed or why.
struct Shortlist {
  struct OfThread {
    const model::Stream* thread;
    StallKind kind;
    std::vector<Pause> longest;  ///< In no order.
    std::uint64_t longest_unlisted_ticks;
    StallSum sum;
  };
  std::vector<OfThread> threads;  ///< Those that have any, by lane.
  std::uint64_t longest_life_ticks = 0;
  std::uint64_t lost_events = 0;
  std::uint64_t gaps = 0;
};

/// Its memory depends on `top` and on the objects in flight.
class PauseAnalysis : public core::Analysis {
 public:
  explicit PauseAnalysis(std::size_t top) noexcept : top_(top) {}

  void consume(const core::Reader& reader, const model::Batch& batch) override;
  [[nodiscard]] std::unique_ptr<Analysis> fresh() const override;
  void merge(Analysis&& later) override;
  [[nodiscard]] bool can_split() const override { return can_split_; }
  void warm_up(const core::Reader& reader, const model::Batch& batch) override;
  [[nodiscard]] bool can_merge(const Analysis& later) const override;
  [[nodiscard]] Shortlist snapshot() const;

 private:
  struct OfThread {
    const model::Stream* stream;
    PauseRanking stalls;
    PauseRanking silences;
    bool is_selected;
    bool has_heartbeat = false;
    std::uint64_t last_tsc = 0;
    LastEvent last_event = {};
    StallSum sum = {};
    std::optional<BusyPauses> busy = {};

    // What a merge needs to know of a slice.
    std::optional<std::uint64_t> first_tsc = {};
    LastEvent event_at_seam = {};
    bool has_loss = false;
    bool starts_with_loss = false;
    std::uint64_t earliest_hang_tsc = UINT64_MAX;

    RecentPauses recent = {};

    [[nodiscard]] PauseRanking& ranking() noexcept { return has_heartbeat ? stalls : silences; }
  };

  void meet_threads(const core::Reader& reader);
  void take_events(const core::Reader& reader, const model::Batch& batch);
  void take_gap(OfThread& thread, const model::Event& event);
  void take_stall(const core::Reader& reader, OfThread& thread, const model::Event& event);
  static void propose_silence(const core::Reader& reader, OfThread& thread, const Pause& pause);
  void prune(const core::Reader& reader, const model::Batch& batch);
  void merge_thread(OfThread& thread, OfThread& later) const;

  std::size_t top_;
  Shortlist totals_;
  std::uint64_t since_ = 0;
  std::uint64_t until_ = UINT64_MAX;
  bool can_split_ = false;
  bool is_warming_up_ = false;
  /// Up to here a slice may lack events of a thread, or their objects.
  std::uint64_t unsure_until_ = 0;
  std::size_t unpruned_events_ = 0;
  std::vector<OfThread> threads_;  ///< By Stream::index.
};

[[nodiscard]] inline std::uint64_t start_of_stall(const model::Event& stall) noexcept {
  return stall.tsc - std::min(stall.number(0), stall.tsc);
}

[[nodiscard]] inline bool is_in_window(const core::Reader& reader, std::uint64_t start,
                                       std::uint64_t end) noexcept {
  return end >= reader.selector().since() && start <= reader.selector().until();
}

/// Adds what the listed pauses delayed, their causes and each thread's totals, from another look
/// at the trace. `reader` is the one that the analysis consumed.
[[nodiscard]] Stalls explain_shortlist(const Shortlist& list, const core::Reader& reader);

}  // namespace shmtrace::analysis
