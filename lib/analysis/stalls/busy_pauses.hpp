// Finds the pauses of a thread that was busy on both sides, as Rules::begins_of_busy_thread says.
#pragma once

#include <deque>

#include "analysis/stalls/ranking.hpp"

namespace shmtrace::analysis {

class BusyPauses {
 public:
  explicit BusyPauses(std::size_t begins) noexcept : needed_(begins) {}

  /// Before the begin that may end it.
  void offer(const Pause& pause) {
    if (recent_.size() == needed_ && pause.start - recent_.front() <= pause.ticks())
      waiting_.push_back({pause, begun_ + needed_});
  }
  /// `tsc` never falls.
  void add_begin(std::uint64_t tsc, PauseRanking& found) {
    if (recent_.size() == needed_) recent_.pop_front();
    recent_.push_back(tsc);
    for (++begun_; !waiting_.empty() && waiting_.front().due == begun_; waiting_.pop_front()) {
      const Pause& pause = waiting_.front().pause;
      if (tsc - pause.end <= pause.ticks()) found.add(pause);
    }
  }
  /// At a gap, across which a thread only seems to pause.
  void forget() noexcept {
    recent_.clear();
    waiting_.clear();
  }

 private:
  struct Waiting {
    Pause pause;
    std::uint64_t due;
  };

  std::size_t needed_;
  std::uint64_t begun_ = 0;
  std::deque<std::uint64_t> recent_;
  std::deque<Waiting> waiting_;
};

}  // namespace shmtrace::analysis
