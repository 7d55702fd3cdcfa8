#include "capture/record/recorder.hpp"

#include <algorithm>
#include <exception>

#include "base/clock.hpp"
#include "capture/record/affinity.hpp"
#include "capture/record/nap.hpp"
#include "symbols/collector.hpp"

namespace shmtrace::capture {
namespace {

/// A killed recorder loses at most this much.
constexpr std::uint64_t kFlushIntervalNs = 250'000'000;

class Drain {
 public:
  Drain(model::LiveSource& source, recording::Writer& writer)
      : source_(source), writer_(writer), names_(source.info()) {}

  /// Returns the number of words read, and keeps a failure of the source for later.
  std::size_t run_round(model::Reach reach) {
    attempt([&] {
      is_running_ = source_.refresh(reach);
      source_.refresh_metadata();
      while (lanes_.size() < source_.lane_count())
        lanes_.push_back(source_.open_lane(lanes_.size()));
    });
    std::size_t total = 0;
    // In turns, so that a busy ring does not overrun while another is emptied.
    for (bool has_more = true; has_more;) {
      has_more = false;
      for (std::size_t index = 0; index < lanes_.size(); ++index) {
        words_.clear();
        attempt([&] { has_more |= lanes_[index]->read(words_); });
        names_.add(words_);
        writer_.set_hurried(is_running_ && std::max(total, previous_words_) > kBacklogWords);
        writer_.append(index, words_);
        total += words_.size();
      }
    }
    attempt([&] { source_.refresh_metadata(); });
    names_.attach();
    return previous_words_ = total;
  }

  [[nodiscard]] bool is_running() const noexcept { return is_running_ && !failure_; }
  [[nodiscard]] std::size_t lane_count() const noexcept { return lanes_.size(); }
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  /// A round of this much means that the writers are gaining. A larger file then beats a loss.
  static constexpr std::size_t kBacklogWords = std::size_t{1} << 16;

  template <class Step>
  void attempt(Step step) {
    if (failure_) return;
    try {
      step();
    } catch (const Error& error) {
      source_.info().add_note(std::string("the recording ends early: ") + error.what());
      failure_ = std::current_exception();
    }
  }

  model::LiveSource& source_;
  recording::Writer& writer_;
  symbols::Collector names_;
  std::vector<std::unique_ptr<model::Lane>> lanes_;
  model::Words words_;
  std::size_t previous_words_ = 0;
  bool is_running_ = true;
  std::exception_ptr failure_;
};

/// Keeps the recorder off the polling cores, and gives it a thread for each that is left over.
class Placement {
 public:
  void update(recording::Writer& writer) {
    constexpr std::uint64_t kBusyEvents = 10'000;
    constexpr int kMostHelpers = 4;  // One thread reads the rings, and it can feed no more.
    int taken = 1;
    for (const model::Account& account : writer.accounts().current()) {
      avoider_.avoid(account.thread);
      if (account.lane >= kept_.size()) kept_.resize(account.lane + 1);
      // A busy thread that may move needs a core too, whichever that is.
      const bool is_busy =
          account.kept - std::exchange(kept_[account.lane], account.kept) >= kBusyEvents;
      if (is_busy && account.thread.is_application() && !account.thread.cpu &&
          account.thread.tid != 0) {
        ++taken;
      }
    }
    const int cores = avoider_.free_cores();
    const std::pair wanted(cores, std::clamp(cores - taken, 0, kMostHelpers));
    if (std::exchange(chosen_, wanted) != wanted) writer.set_helpers(wanted.second);
  }

 private:
  CoreAvoider avoider_;
  std::vector<std::uint64_t> kept_;  ///< By lane, at the last update.
  std::pair<int, int> chosen_;       ///< Free cores, and helpers.
};

}  // namespace

void record(model::LiveSource& source, recording::Writer& writer, const RecordHooks& hooks) {
  constexpr std::size_t kBusyWords = std::size_t{1} << 15;
  Drain drain(source, writer);
  Placement placement;
  std::uint64_t next_flush_ns = 0;
  std::uint64_t nap_ns = kShortestNapNs;
  while (drain.is_running()) {
    if (hooks.should_stop()) {
      drain.run_round(model::Reach::last);
      break;
    }
    const bool flushes = system_ns() >= next_flush_ns;
    const std::size_t lanes_before = drain.lane_count();
    const std::size_t words = drain.run_round(flushes ? model::Reach::all : model::Reach::sealed);
    if (flushes) {
      writer.flush();
      source.info().owners.forget_old();
      placement.update(writer);
      hooks.on_flush();
      next_flush_ns = system_ns() + kFlushIntervalNs;
    } else if (drain.lane_count() != lanes_before) {
      next_flush_ns = 0;  // To learn the new thread's core at once.
    }
    nap_ns = next_nap_ns(nap_ns, words == 0);
    if (words < kBusyWords && drain.is_running()) sleep_ns(nap_ns);
  }
  writer.finish();
  drain.rethrow();
}

}  // namespace shmtrace::capture
