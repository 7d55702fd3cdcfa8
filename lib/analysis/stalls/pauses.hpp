// Finds each thread's longest stalls, or its longest silences if it wrote no stall.
#pragma once

#include "analysis/stalls/ranking.hpp"
#include "read/core/pass.hpp"

namespace shmtrace::analysis {

/// The longest pauses of each thread, before anything says what they delayed or why.
struct Shortlist {
  struct OfThread {
    const model::Stream* thread;
    StallKind kind;
    std::vector<Pause> longest;  ///< In no order.
    std::uint64_t longest_unlisted_ticks;
  };
  std::vector<OfThread> threads;  ///< Those that have any, by lane.
};

/// Its memory depends on `top` and on the objects in flight.
class PauseAnalysis : public core::Analysis {
 public:
  explicit PauseAnalysis(std::size_t top) noexcept : top_(top) {}

  void consume(const core::Reader& reader, const model::Batch& batch) override;
  [[nodiscard]] std::unique_ptr<Analysis> fresh() const override {
    return std::make_unique<PauseAnalysis>(top_);
  }
  void merge(Analysis&& later) override;
  [[nodiscard]] Shortlist snapshot() const;

 private:
  /// Finds the longest pause since any moment. Within a stall, that is where the thread hung.
  class RecentPauses {
   public:
    void add(const Pause& pause);
    /// After add() of a pause that ends at or after `tsc`.
    [[nodiscard]] const Pause& longest_since(std::uint64_t tsc) const;

   private:
    std::vector<Pause> pauses_;  ///< Each is longer than all that came after it.
  };

  struct OfThread {
    const model::Stream* stream;
    PauseRanking stalls;
    PauseRanking silences;
    bool is_selected;
    bool has_heartbeat = false;
    std::uint64_t last_tsc = 0;
    LastEvent last_event = {};
    RecentPauses recent = {};

    [[nodiscard]] PauseRanking& ranking() noexcept { return has_heartbeat ? stalls : silences; }
  };

  void meet_threads(const core::Reader& reader);
  static void take_pause(const core::Reader& reader, OfThread& thread, const model::Event& event);
  static void take_stall(const core::Reader& reader, OfThread& thread, const model::Event& event);

  std::size_t top_;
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
