// The reading path: merge by time, then lives, then selection.
#pragma once

#include "read/core/merge.hpp"
#include "read/core/selector.hpp"
#include "read/core/tracker.hpp"

namespace shmtrace::core {

/// One pass over a trace set. Batches hold every event and every finished object, each marked as
/// selected or not, since analyses select whole objects and need the events around them.
class Reader {
 public:
  struct Follow {};

  /// Throws UsageError if the query names what the traces do not have.
  explicit Reader(const TraceSet& traces, const Query& query = {}, model::LifeParts parts = {});
  /// Reads a segment as it is written: call poll(), then next() until it returns false, and repeat.
  Reader(model::LiveSource& source, const Query& query, Follow, model::LifeParts parts = {});

  /// Sets Life::label. Before the first batch.
  void label_with(Tracker::Labeller labeller) { tracker_.label_with(std::move(labeller)); }

  /// Returns false once the writer is gone or `is_last` is set; next() then gives all that is left.
  bool poll(bool is_last = false);

  /// Whether the last poll() found nothing new.
  [[nodiscard]] bool is_idle() const noexcept { return merge_.is_idle(); }

  /// Returns false when there is no more. The last batch of a trace may have no events, but only
  /// the objects that were still in flight.
  bool next(model::Batch& batch);

  [[nodiscard]] const TraceSet& traces() const noexcept { return traces_; }
  /// Of the first process, whose clock is the timeline.
  [[nodiscard]] model::Source& source() const noexcept { return traces_.first(); }
  [[nodiscard]] const model::TraceInfo& info() const noexcept { return source().info(); }
  [[nodiscard]] const Query& query() const noexcept { return query_; }
  [[nodiscard]] const model::Schema& schema() const noexcept { return schema_; }
  [[nodiscard]] const model::TimeScale& scale() const noexcept { return scale_; }
  [[nodiscard]] const Tracker& tracker() const noexcept { return tracker_; }
  [[nodiscard]] const Selector& selector() const noexcept { return selector_; }
  /// Those met so far.
  [[nodiscard]] const std::deque<model::Stream>& streams() const noexcept { return streams_.all(); }

 private:
  Reader(const TraceSet& traces, const Query& query, model::LifeParts parts,
         model::LiveSource* live);
  void fix_origin();
  void report_notes();

  TraceSet traces_;
  Query query_;
  model::LiveSource* live_;
  model::Schema schema_;
  Streams streams_;
  model::TimeScale scale_;
  Merge merge_;
  Tracker tracker_;
  Selector selector_;
  bool has_origin_ = false;
  bool is_all_written_;
  std::vector<std::size_t> notes_reported_;  ///< By process.
};

}  // namespace shmtrace::core
