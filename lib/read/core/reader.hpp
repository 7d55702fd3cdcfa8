// The reading path: merge by time, then objects, then selection.
#pragma once

#include "read/core/merge.hpp"
#include "read/core/selector.hpp"
#include "read/core/tracker.hpp"

namespace shmtrace::core {

/// One pass over a trace. Batches hold every event, with Event::is_selected set, since analyses
/// select whole objects and need the events around them.
class Reader {
 public:
  struct Follow {};

  explicit Reader(model::Source& source, const Selection& selection = {});
  /// Reads a segment as it is written: call poll(), then next() until it returns false, and repeat.
  Reader(model::LiveSource& source, const Selection& selection, Follow);

  /// Returns false once the writer is gone or `is_last` is set; next() then gives all that is left.
  bool poll(bool is_last = false);

  /// Whether the last poll() found nothing new.
  [[nodiscard]] bool is_idle() const noexcept { return merge_.is_idle(); }

  /// Returns false when there are no more events.
  bool next(model::Batch& batch);

  [[nodiscard]] model::Source& source() const noexcept { return source_; }
  [[nodiscard]] const model::TraceInfo& info() const noexcept { return source_.info(); }
  [[nodiscard]] const model::Schema& schema() const noexcept { return schema_; }
  [[nodiscard]] const model::TimeScale& scale() const noexcept { return scale_; }
  [[nodiscard]] const Objects& objects() const noexcept { return objects_; }
  [[nodiscard]] const Selector& selector() const noexcept { return selector_; }
  [[nodiscard]] const std::deque<model::Stream>& streams() const noexcept {
    return merge_.streams();
  }

 private:
  Reader(model::Source& source, const Selection& selection, model::LiveSource* live);
  void fix_origin();
  void report_notes();

  model::Source& source_;
  model::LiveSource* live_;
  model::Schema schema_;
  Merge merge_;
  Objects objects_;
  Selector selector_;
  model::TimeScale scale_;
  bool has_origin_ = false;
  std::size_t notes_reported_ = 0;
};

}  // namespace shmtrace::core
