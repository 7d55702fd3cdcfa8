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

/// Keeps the recorder off the polling cores, and gives it a thread for each that is left over.
class CoreShare {
 public:
  /// `kept` is by lane, as of the last call for this process.
  void count(const recording::Writer& writer, std::vector<std::uint64_t>& kept) {
    constexpr std::uint64_t kBusyEvents = 10'000;
    for (const model::Account& account : writer.accounts().current()) {
      avoider_.avoid(account.thread);
      if (account.lane >= kept.size()) kept.resize(account.lane + 1);
      // A busy thread that may move needs a core too, whichever that is.
      const bool is_busy =
          account.kept - std::exchange(kept[account.lane], account.kept) >= kBusyEvents;
      if (is_busy && account.thread.is_application() && !account.thread.cpu &&
          account.thread.tid != 0) {
        ++taken_;
      }
    }
  }

  /// After count() for each process.
  void set_helpers(recording::Writer& writer) {
    constexpr int kMostHelpers = 4;  // One thread reads the rings, and it can feed no more.
    const int cores = avoider_.free_cores();
    const std::pair wanted(cores, std::clamp(cores - std::exchange(taken_, 1), 0, kMostHelpers));
    if (std::exchange(chosen_, wanted) != wanted) writer.set_helpers(wanted.second);
  }

 private:
  CoreAvoider avoider_;
  int taken_ = 1;
  std::pair<int, int> chosen_;  ///< Free cores, and helpers.
};

}  // namespace

class Recorder::Drain {
 public:
  Drain(std::unique_ptr<model::LiveSource> source, recording::Writer& writer)
      : source_(std::move(source)), writer_(writer), names_(source_->info()) {}

  /// Returns the number of words read, and keeps a failure of the source for later.
  std::size_t run_round(model::Reach reach, model::Words& words) {
    attempt([&] {
      is_running_ = source_->refresh(reach);
      source_->refresh_metadata();
      while (lanes_.size() < source_->lane_count())
        lanes_.push_back(source_->open_lane(lanes_.size()));
    });
    std::size_t total = 0;
    // In turns, so that a busy ring does not overrun while another is emptied.
    for (bool has_more = true; has_more;) {
      has_more = false;
      for (std::size_t index = 0; index < lanes_.size(); ++index) {
        words.clear();
        attempt([&] { has_more |= lanes_[index]->read(words); });
        names_.add(words);
        writer_.set_hurried(is_running_ && std::max(total, previous_words_) > kBacklogWords);
        writer_.append(index, words);
        total += words.size();
      }
    }
    attempt([&] { source_->refresh_metadata(); });
    names_.attach();
    return previous_words_ = total;
  }

  void flush(CoreShare& cores) {
    writer_.flush();
    source_->info().owners.forget_old();
    cores.count(writer_, kept_);
  }

  [[nodiscard]] bool is_open() const noexcept { return is_running_ && !failure_; }
  /// The kernel's lanes may outlast the process that they go with.
  [[nodiscard]] bool is_running() const noexcept { return is_open() && source_->info().is_live(); }
  [[nodiscard]] std::size_t lane_count() const noexcept { return lanes_.size(); }
  [[nodiscard]] recording::Writer& writer() const noexcept { return writer_; }
  [[nodiscard]] const std::exception_ptr& failure() const noexcept { return failure_; }

 private:
  /// A round of this much means that the writers are gaining. A larger file then beats a loss.
  static constexpr std::size_t kBacklogWords = std::size_t{1} << 16;

  template <class Step>
  void attempt(Step step) {
    if (failure_) return;
    try {
      step();
    } catch (const Error& error) {
      source_->info().add_note(std::string("the recording ends early: ") + error.what());
      failure_ = std::current_exception();
    }
  }

  std::unique_ptr<model::LiveSource> source_;
  recording::Writer& writer_;
  symbols::Collector names_;
  std::vector<std::unique_ptr<model::Lane>> lanes_;
  std::vector<std::uint64_t> kept_;  ///< For CoreShare.
  std::size_t previous_words_ = 0;
  bool is_running_ = true;
  std::exception_ptr failure_;
};

Recorder::Recorder(File file, std::uint64_t max_bytes, std::unique_ptr<model::LiveSource> first)
    : infos_{first->shared_info()} {
  recording::Writer& writer = writers_.emplace_back(std::move(file), first->info(), max_bytes);
  drains_.push_back(std::make_unique<Drain>(std::move(first), writer));
}

Recorder::~Recorder() = default;

void Recorder::add(std::unique_ptr<model::LiveSource> source) {
  infos_.push_back(source->shared_info());
  recording::Writer& writer = writers_.emplace_back(writers_.front(), source->info());
  drains_.push_back(std::make_unique<Drain>(std::move(source), writer));
}

bool Recorder::is_running() const noexcept {
  return std::ranges::any_of(drains_, &Drain::is_running);
}

std::size_t Recorder::run_round(model::Reach reach) {
  std::size_t total = 0;
  // The first comes last, since its kernel lanes depend on the threads of all.
  for (std::size_t index = drains_.size(); index-- > 0;) {
    std::unique_ptr<Drain>& drain = drains_[index];
    const std::size_t lanes_before = drain->lane_count();
    total += drain->run_round(reach, words_);
    has_new_lanes_ = has_new_lanes_ || drain->lane_count() != lanes_before;
    if (drain->is_open() && reach != model::Reach::last) continue;
    drain->writer().end_process();
    if (!failure_) failure_ = drain->failure();
    drain.reset();
  }
  std::erase(drains_, nullptr);
  return total;
}

void Recorder::run(const RecordHooks& hooks) {
  constexpr std::size_t kBusyWords = std::size_t{1} << 15;
  CoreShare cores;
  std::uint64_t next_flush_ns = 0;
  std::uint64_t nap_ns = kShortestNapNs;
  while (!hooks.should_stop()) {
    // A flush shows a new thread's core.
    const bool flushes = has_new_lanes_ || system_ns() >= next_flush_ns;
    const std::size_t words = run_round(flushes ? model::Reach::all : model::Reach::sealed);
    if (flushes) {
      for (const std::unique_ptr<Drain>& drain : drains_) drain->flush(cores);
      cores.set_helpers(writers_.front());
      hooks.on_flush();
      has_new_lanes_ = false;
      next_flush_ns = system_ns() + kFlushIntervalNs;
    }
    nap_ns = next_nap_ns(nap_ns, words == 0);
    if (words < kBusyWords) sleep_ns(nap_ns);
  }
  run_round(model::Reach::last);
  writers_.front().finish();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace shmtrace::capture
