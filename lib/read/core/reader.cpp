#include "read/core/reader.hpp"

namespace shmtrace::core {

Reader::Reader(const TraceSet& traces, const Query& query, model::LifeParts parts,
               model::LiveSource* live)
    : traces_(traces),
      query_(query),
      live_(live),
      schema_(traces.sources(), query.ends),
      scale_(info().process.tsc_rate),
      merge_(traces, schema_, streams_),
      tracker_(schema_, scale_, source().problems(), query, parts),
      selector_(traces, schema_, query_, live != nullptr),
      is_all_written_(live == nullptr),
      notes_reported_(traces.sources().size()) {
  if (live == nullptr) merge_.start();
  selector_.meet(streams());
  fix_origin();
  report_notes();
}

Reader::Reader(const TraceSet& traces, const Query& query, model::LifeParts parts)
    : Reader(traces, query, parts, nullptr) {}

Reader::Reader(model::LiveSource& source, const Query& query, Follow, model::LifeParts parts)
    : Reader(source, query, parts, &source) {}

void Reader::fix_origin() {
  if (has_origin_) return;
  const model::Process& process = info().process;
  const std::optional<std::uint64_t> origin = process.origin ? process.origin : merge_.first_tsc();
  has_origin_ = origin.has_value();
  scale_ = model::TimeScale(process.tsc_rate, origin.value_or(0));
  selector_.set_times(scale_);
}

void Reader::report_notes() {
  for (std::uint32_t process = 0; process < notes_reported_.size(); ++process) {
    const model::TraceInfo& trace = schema_.info_of(process);
    for (std::size_t& next = notes_reported_[process]; next < trace.notes.size(); ++next) {
      source().problems().warn(trace.path + ": " + trace.notes[next]);
    }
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
  is_all_written_ = is_last;
  return !is_last;
}

bool Reader::next(model::Batch& batch) {
  if (!merge_.next(batch)) {
    if (is_all_written_) tracker_.finish(batch);
    return is_all_written_ && !batch.finished.empty();
  }
  tracker_.track(batch);
  selector_.meet(streams());
  selector_.select(batch);
  return true;
}

}  // namespace shmtrace::core
