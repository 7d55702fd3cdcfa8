#include "read/core/pass.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "read/core/pass_by_process.hpp"

namespace shmtrace::core {

/// Cuts the trace into slices of time. The calling thread reads on as ever, while each of the
/// others starts cold a little before a later slice, and so guesses the objects in flight there.
/// When the first gets to a slice it checks that guess. If it was right it takes over the slice's
/// results and its place in the trace, and otherwise it reads the slice itself.
class SlicedPass {
 public:
  SlicedPass(Reader& reader, const std::vector<Analysis*>& analyses)
      : reader_(reader), analyses_(analyses) {}
  SlicedPass(const SlicedPass&) = delete;
  SlicedPass& operator=(const SlicedPass&) = delete;
  ~SlicedPass() {
    stop_guessing();
    reader_.shared_->schema.before_growth = reader_.shared_->streams.before_growth = nullptr;
  }

  void run() {
    constexpr unsigned kMostFailedRounds = 3;
    constexpr std::size_t kMostThreads = 64;
    const std::size_t threads = std::min(reader_.query().effort.threads, kMostThreads);
    if (threads > 1 && reader_.can_seek() && reader_.source().is_shareable() &&
        !reader_.query().object && !reader_.query().with_descendants && read_until_splittable()) {
      const std::vector<Seam> seams = plan_seams(threads);
      reader_.shared_->schema.before_growth =
          reader_.shared_->streams.before_growth = [this] { before_growth(); };
      for (std::size_t first = 0, failed = 0;
           first + threads <= seams.size() && failed < kMostFailedRounds; first += threads) {
        failed = run_round(std::span(seams).subspan(first, threads)) ? 0 : failed + 1;
      }
    }
    reader_.slice_end_.reset();
    reader_.report_doubts();
    read_on();
  }

 private:
  struct Seam {
    std::uint64_t warm_up_tsc;
    std::uint64_t tsc;
  };
  struct Slice {
    std::vector<std::unique_ptr<Analysis>> analyses;
    std::unique_ptr<Reader> reader;  ///< Once it has been read to its end.
    std::jthread thread;             ///< Last, so that it ends before the rest goes.
  };
  struct Stopped {};

  [[nodiscard]] bool can_split() const {
    return std::ranges::all_of(analyses_, [](const Analysis* each) { return each->can_split(); });
  }

  bool read_batch() {
    if (!reader_.next(batch_)) return false;
    for (Analysis* analysis : analyses_) analysis->consume(reader_, batch_);
    return true;
  }
  void read_on() {
    while (read_batch()) continue;
  }

  bool read_until_splittable() {
    while (reader_.phase_ == Reader::Phase::before_start || !can_split()) {
      if (!read_batch()) return false;
    }
    return reader_.phase_ == Reader::Phase::tracking;
  }

  /// The end of each slice. None if the trace is too short to gain.
  [[nodiscard]] std::vector<Seam> plan_seams(std::size_t threads) const {
    constexpr std::uint64_t kLeastGrains = 16;
    constexpr std::uint64_t kGrainsForAnotherRound = 256;
    constexpr std::uint64_t kMostRounds = 8;  // A wrong guess costs a round its gain.
    const Density density(*reader_.outline_);
    const std::uint64_t grain = reader_.query().effort.grain;
    const std::uint64_t now = reader_.position_->merge.next_tsc();
    const std::uint64_t first = density.events_before(now);
    const std::uint64_t last = reader_.coverage_ == Coverage::everything
                                   ? density.events()
                                   : density.events_before(reader_.selector().until());
    const std::uint64_t each = (last - std::min(first, last)) / threads;
    const std::uint64_t rounds =
        std::clamp<std::uint64_t>(each / (kGrainsForAnotherRound * grain), 1, kMostRounds);
    const std::uint64_t length = each / rounds;
    std::vector<Seam> seams;
    if (length < kLeastGrains * grain || density.unskippable_events() > length / 2) return seams;
    const std::uint64_t warm_up = std::max(4 * grain, length / 64);
    for (std::uint64_t slice = 1; slice <= rounds * threads; ++slice) {
      // The calling thread needs no warm-up, so it takes a little more.
      const std::uint64_t events =
          first + slice * length + (slice % threads == 1 ? warm_up / 2 : 0);
      const Seam seam{density.tsc_after(events - warm_up), density.tsc_after(events)};
      if (seam.warm_up_tsc <= (seams.empty() ? now : seams.back().tsc) ||
          seam.tsc <= seam.warm_up_tsc)
        return {};
      seams.push_back(seam);
    }
    return seams;
  }

  /// The schema and the streams must not grow under another thread's eyes.
  void before_growth() {
    if (std::this_thread::get_id() != own_thread_) throw Stopped();
    stop_guessing();
  }
  void stop_guessing() {
    is_stopping_ = true;
    for (Slice& slice : slices_) {
      if (slice.thread.joinable()) slice.thread.join();
    }
  }

  void guess(Slice& slice, const Seam& from, std::uint64_t end_tsc,
             std::uint64_t origin) const noexcept {
    try {
      std::unique_ptr<Reader> reader(new Reader(reader_.shared_, reader_.parts_,
                                                Coverage::everything,
                                                {.tsc = from.warm_up_tsc, .origin = origin}, {}));
      model::Batch batch;
      for (reader->slice_end_ = from.tsc; !is_stopping_ && reader->next(batch);) {
        for (const auto& analysis : slice.analyses) analysis->warm_up(*reader, batch);
      }
      reader->position_->tracker.mark_seam();
      reader->doubts_.clear();
      for (reader->slice_end_ = end_tsc; !is_stopping_ && reader->next(batch);) {
        for (const auto& analysis : slice.analyses) analysis->consume(*reader, batch);
      }
      if (!is_stopping_) slice.reader = std::move(reader);
    } catch (...) {
      slice.reader.reset();  // The calling thread then meets the same, if it is real.
    }
  }

  bool take_over(Slice& slice) {
    if (!slice.reader) return false;
    for (std::size_t i = 0; i < analyses_.size(); ++i) {
      if (!analyses_[i]->can_merge(*slice.analyses[i])) return false;
    }
    const auto moves = slice.reader->position_->tracker.take_over_from(reader_.position_->tracker);
    if (!moves) return false;
    for (std::size_t i = 0; i < analyses_.size(); ++i) {
      analyses_[i]->hand_over(*slice.analyses[i], *moves);
      analyses_[i]->merge(std::move(*slice.analyses[i]));
    }
    reader_.keeper_.reset();
    reader_.position_ = std::move(slice.reader->position_);
    reader_.doubts_.merge(slice.reader->doubts_);
    ++reader_.slices_taken_;
    return true;
  }

  /// Returns whether any guess was right.
  bool run_round(std::span<const Seam> ends) {
    is_stopping_ = false;
    slices_ = std::vector<Slice>(ends.size() - 1);
    for (std::size_t i = 0; i < slices_.size(); ++i) {
      for (const Analysis* analysis : analyses_) slices_[i].analyses.push_back(analysis->fresh());
      slices_[i].thread = std::jthread([this, i, ends, origin = reader_.scale().origin()] {
        guess(slices_[i], ends[i], ends[i + 1].tsc, origin);
      });
    }
    reader_.slice_end_ = ends[0].tsc;
    read_on();
    bool has_gained = false;
    for (std::size_t i = 0; i < slices_.size(); ++i) {
      if (slices_[i].thread.joinable()) slices_[i].thread.join();
      reader_.slice_end_ = ends[i + 1].tsc;
      has_gained = take_over(slices_[i]) || has_gained;
      read_on();
    }
    return has_gained;
  }

  Reader& reader_;
  const std::vector<Analysis*>& analyses_;
  model::Batch batch_;
  std::thread::id own_thread_ = std::this_thread::get_id();
  std::atomic<bool> is_stopping_ = false;
  std::vector<Slice> slices_;
};

void run_pass(Reader& reader, const std::vector<Analysis*>& analyses) {
  if (!PassByProcess::run(reader, analyses)) SlicedPass(reader, analyses).run();
}

}  // namespace shmtrace::core
