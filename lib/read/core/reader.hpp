// The reading path: merge by time, then lives, then selection.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "read/core/index.hpp"
#include "read/core/merge.hpp"
#include "read/core/outlines.hpp"
#include "read/core/seeking.hpp"
#include "read/core/selector.hpp"
#include "read/core/tracker.hpp"

namespace shmtrace::core {

/// One pass over a trace set. Batches hold events and finished objects, each marked as selected or
/// not, since analyses select whole objects and need the events around them. Unless it covers
/// everything, what is not selected may be left out, or come without its object.
class Reader {
 public:
  struct Follow {};

  /// Throws UsageError if the query names what the traces do not have.
  explicit Reader(const TraceSet& traces, const Query& query = {}, model::LifeParts parts = {},
                  Coverage coverage = Coverage::everything);
  Reader(const TraceSet& traces, const Query& query, model::LifeParts parts, Coverage coverage,
         Start start);
  /// Reads a segment as it is written: call poll(), then next() until it returns false, and repeat.
  Reader(model::LiveSource& source, const Query& query, Follow, model::LifeParts parts = {});
  /// The same for several processes that read one counter.
  Reader(const std::vector<model::LiveSource*>& sources, const Query& query, Follow,
         model::LifeParts parts = {});

  /// Sets Life::label. Before the first batch.
  void label_with(Tracker::Labeller labeller) {
    position_->tracker.label_with(std::move(labeller));
  }

  /// Returns false once every writer is gone or `is_last` is set; next() then gives all that is
  /// left.
  bool poll(bool is_last = false);

  /// Whether the last poll() found nothing new.
  [[nodiscard]] bool is_idle() const noexcept { return position_->merge.is_idle(); }

  /// Returns false when there is no more. The last batch of a trace may have no events, but only
  /// the objects that were still in flight.
  bool next(model::Batch& batch);

  [[nodiscard]] const TraceSet& traces() const noexcept { return shared_->traces; }
  /// Of the first process, whose clock is the timeline.
  [[nodiscard]] model::Source& source() const noexcept { return traces().first(); }
  [[nodiscard]] const model::TraceInfo& info() const noexcept { return source().info(); }
  [[nodiscard]] const Query& query() const noexcept { return shared_->query; }
  [[nodiscard]] const model::Schema& schema() const noexcept { return shared_->schema; }
  [[nodiscard]] const model::TimeScale& scale() const noexcept { return scale_; }
  [[nodiscard]] const Tracker& tracker() const noexcept { return position_->tracker; }
  /// As Tracker::doubtful_types(), with what other threads have read for it.
  [[nodiscard]] std::uint64_t doubtful_types() const noexcept {
    return tracker().doubtful_types() | doubtful_elsewhere_;
  }
  [[nodiscard]] const Selector& selector() const noexcept { return selector_; }
  /// Those met so far.
  [[nodiscard]] const std::deque<model::Stream>& streams() const noexcept {
    return position_->streams.all();
  }
  /// Whether it has an outline, and so stops once nothing more can be selected.
  [[nodiscard]] bool can_seek() const noexcept { return outline_ != nullptr; }
  [[nodiscard]] const model::Outline* outline() const noexcept { return outline_; }
  /// Whether any object begins in the trace, as far as its outline tells.
  [[nodiscard]] bool outlines_objects() const noexcept;
  /// How many events it has tracked itself, and how many slices other threads have read for it.
  [[nodiscard]] std::uint64_t events_tracked() const noexcept { return events_tracked_; }
  [[nodiscard]] std::size_t slices_taken() const noexcept { return slices_taken_; }

 private:
  friend class SlicedPass;
  friend class PassByProcess;

  /// What the slices of one pass have in common.
  struct Shared {
    Shared(const TraceSet& all, const Query& wanted)
        : traces(all), query(wanted), schema(all.sources(), wanted.ends) {}

    TraceSet traces;
    Query query;
    model::Schema schema;
    Streams streams{schema};

    /// As Tracker::holds_work. It reads the process's lanes up to the first such step.
    [[nodiscard]] bool holds_work(std::uint32_t process);
    std::mutex mutex;
    std::map<std::uint32_t, bool> work_by_process;
  };
  /// Where a pass stands.
  struct Position {
    Position(Shared& shared, Streams& threads, const model::TimeScale& scale,
             model::LifeParts parts)
        : streams(threads),
          merge(shared.traces, shared.schema, streams),
          tracker(shared.schema, streams, scale, shared.traces.first().problems(), shared.query,
                  parts) {}

    Streams& streams;
    std::optional<LanesFrom> lanes;
    Merge merge;
    Tracker tracker;
  };
  enum class Phase : std::uint8_t { before_start, tracking, gaps_only, done };

  Reader(std::shared_ptr<Shared> shared, model::LifeParts parts, Coverage coverage, Start start,
         std::vector<model::LiveSource*> live);
  void open_lanes();
  void fix_origin();
  void report_notes();
  void start_tracking();
  [[nodiscard]] bool next_untracked(model::Batch& batch);
  [[nodiscard]] bool finish(model::Batch& batch);
  [[nodiscard]] bool is_past(std::uint64_t tsc) const;
  void stop_if_past_selection();
  void note_doubts(const model::Batch& batch);
  void report_doubts();

  std::shared_ptr<Shared> shared_;
  model::LifeParts parts_;
  Coverage coverage_;
  Start start_;
  std::vector<model::LiveSource*> live_;  ///< Those that may still write.
  model::TimeScale scale_;
  Selector selector_;
  const model::Outline* outline_ = nullptr;
  std::optional<IndexKeeper> keeper_;
  Streams own_streams_{shared_->schema};  ///< For a reader of only some processes.
  std::unique_ptr<Position> position_;
  std::uint64_t doubtful_elsewhere_ = 0;
  Phase phase_ = Phase::tracking;
  /// A slice ends before this, and then next() returns false for the time being.
  std::optional<std::uint64_t> slice_end_;
  std::size_t events_to_next_look_ = 0;
  std::uint64_t events_tracked_ = 0;
  std::size_t slices_taken_ = 0;
  bool has_origin_ = false;
  bool is_all_written_;
  std::vector<std::size_t> notes_reported_;                  ///< By process.
  std::set<std::pair<std::uint16_t, model::Doubt>> doubts_;  ///< Of selected objects, by type.
};

}  // namespace shmtrace::core
