#include "read/core/reader.hpp"

namespace shmtrace::core {

Reader::Reader(model::Source& source, const Selection& selection, model::LiveSource* live)
    : source_(source),
      live_(live),
      schema_(source, selection.ends),
      merge_(source, schema_),
      objects_(schema_, source, selection.max_objects),
      selector_(source, schema_, selection, live != nullptr),
      scale_(source.info().process.tsc_rate) {
  if (live == nullptr) merge_.start();
  selector_.meet(streams());
  fix_origin();
  report_notes();
}

Reader::Reader(model::Source& source, const Selection& selection)
    : Reader(source, selection, nullptr) {}

Reader::Reader(model::LiveSource& source, const Selection& selection, Follow)
    : Reader(source, selection, &source) {}

void Reader::fix_origin() {
  if (has_origin_) return;
  const model::Process& process = info().process;
  const std::optional<std::uint64_t> origin = process.origin ? process.origin : merge_.first_tsc();
  has_origin_ = origin.has_value();
  scale_ = model::TimeScale(process.tsc_rate, origin.value_or(0));
  selector_.set_times(scale_);
}

void Reader::report_notes() {
  for (; notes_reported_ < info().notes.size(); ++notes_reported_) {
    source_.problems().warn(info().path + ": " + info().notes[notes_reported_]);
  }
}

bool Reader::poll(bool is_last) {
  constexpr std::uint64_t kLongAgoNs = 2'000'000;
  const std::uint64_t now = live_->now();
  is_last = !live_->refresh(is_last ? model::Reach::last : model::Reach::all) || is_last;
  merge_.poll(is_last, now - std::min(now, scale_.ticks(kLongAgoNs)));
  live_->refresh_metadata();
  live_->info().owners.forget_old();
  schema_.update();
  fix_origin();
  report_notes();
  return !is_last;
}

bool Reader::next(model::Batch& batch) {
  if (!merge_.next(batch)) return false;
  objects_.link(batch);
  selector_.meet(streams());
  selector_.select(batch);
  return true;
}

}  // namespace shmtrace::core
