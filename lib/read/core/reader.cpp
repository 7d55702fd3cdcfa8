#include "read/core/reader.hpp"

#include <algorithm>

namespace shmtrace::core {
namespace {

std::string describe(model::Doubt doubt, const std::string& type) {
  if (doubt == model::Doubt::shared_id) {
    return "objects of " + type +
           " began again under another owner while in flight, so ends may be paired wrongly; if an "
           "id is unique only within its owner, trace key(owner, id) as the object";
  }
  return "ends of " + type +
         " seem to precede their begins on other threads, so some of those objects count as cut "
         "and "
         "others may be paired wrongly; read the clock anew for an object that is handed over";
}

}  // namespace

bool Reader::Shared::holds_work(std::uint32_t process) {
  const std::lock_guard lock(mutex);
  const auto [known, is_new] = work_by_process.try_emplace(process, false);
  if (!is_new) return known->second;
  std::vector<bool> shows_work(std::size_t{UINT16_MAX} + 1);
  for (const model::Tracepoint& each : schema.tracepoints()) {
    if (each.shows_work && each.process == process) shows_work.at(each.id) = true;
  }
  bool& is_found = known->second;
  model::Source& source = *traces.sources()[process];
  for (std::size_t index = 0; index < source.lane_count() && !is_found; ++index) {
    model::Words words;
    for (const auto lane = source.open_lane(index); !is_found && lane->read(words); words.clear()) {
      model::for_each_record(words, [&](model::Record record) {
        is_found = is_found || shows_work[model::record_id(record[0])];
      });
    }
  }
  return is_found;
}

Reader::Reader(std::shared_ptr<Shared> shared, model::LifeParts parts, Coverage coverage,
               Start start, std::vector<model::LiveSource*> live)
    : shared_(std::move(shared)),
      parts_(parts),
      coverage_(coverage),
      start_(std::move(start)),
      live_(std::move(live)),
      scale_(info().process.tsc_rate),
      selector_(traces(), schema(), query(), std::move(start_.family)),
      position_(std::make_unique<Position>(
          *shared_, start_.processes ? own_streams_ : shared_->streams, scale_, parts)),
      is_all_written_(live_.empty()),
      notes_reported_(traces().sources().size()) {
  if (live_.empty()) open_lanes();
  selector_.meet(streams());
  fix_origin();
  report_notes();
}

Reader::Reader(const TraceSet& traces, const Query& query, model::LifeParts parts,
               Coverage coverage, Start start)
    : Reader(std::make_shared<Shared>(traces, query), parts, coverage, std::move(start), {}) {}

Reader::Reader(const TraceSet& traces, const Query& query, model::LifeParts parts,
               Coverage coverage)
    : Reader(traces, query, parts, coverage, choose_start(traces, query, parts, coverage)) {}

Reader::Reader(model::LiveSource& source, const Query& query, Follow, model::LifeParts parts)
    : Reader(std::vector{&source}, query, Follow(), parts) {}

Reader::Reader(const std::vector<model::LiveSource*>& sources, const Query& query, Follow,
               model::LifeParts parts)
    : Reader(std::make_shared<Shared>(
                 TraceSet(std::vector<model::Source*>(sources.begin(), sources.end())), query),
             parts, Coverage::everything, {}, sources) {}

void Reader::open_lanes() {
  Position& position = *position_;
  position.tracker.holds_work = std::bind_front(&Shared::holds_work, shared_.get());
  if (start_.processes) position.merge.limit_to(start_.processes->first, start_.processes->second);
  if (traces().sources().size() != 1 || schema().has_remote_parents() || schema().has_scopes() ||
      schema().has_waits())
    return position.merge.start();
  outline_ = outline_for_seeking(traces(), schema(), query().effort);
  // A second look may run beside the first, so it leaves the index alone if there is one.
  if (outline_ == nullptr || (!start_.is_cold() && !query().effort.is_second_look))
    keeper_.emplace(source(), query());
  if (outline_ == nullptr) {
    return position.merge.start([this](std::size_t lane) { return keeper_->open_outlined(lane); });
  }
  LanesFrom& lanes = position.lanes.emplace(source(), *outline_, start_.tsc);
  for (const auto& [id, count] : lanes.skipped_begins()) {
    position.tracker.count_begins(shared_->schema.of_record(0, id), count);
  }
  position.merge.start([&lanes](std::size_t lane) { return lanes.open(lane); });
  if (start_.tsc != 0) phase_ = Phase::before_start;
}

bool Reader::outlines_objects() const noexcept {
  return outline_ != nullptr && std::ranges::any_of(*outline_, [](const model::LaneOutline& lane) {
           return !lane.begins.empty();
         });
}

void Reader::fix_origin() {
  if (has_origin_) return;
  const model::Process& process = info().process;
  const std::optional<std::uint64_t> origin = process.origin  ? process.origin
                                              : start_.origin ? start_.origin
                                                              : position_->merge.first_tsc();
  has_origin_ = origin.has_value();
  scale_ = model::TimeScale(process.tsc_rate, origin.value_or(0));
  selector_.set_times(scale_);
}

void Reader::report_notes() {
  for (std::uint32_t process = 0; process < notes_reported_.size(); ++process) {
    const model::TraceInfo& trace = schema().info_of(process);
    for (std::size_t& next = notes_reported_[process]; next < trace.notes.size(); ++next) {
      source().problems().warn(trace.path + ": " + trace.notes[next]);
    }
  }
}

bool Reader::poll(bool is_last) {
  constexpr std::uint64_t kLongAgoNs = 2'000'000;
  std::uint64_t now = 0;
  for (const model::LiveSource* source : live_) now = std::max(now, source->now());
  std::vector<model::LiveSource*> ended;
  for (model::LiveSource* source : live_) {
    if (!source->refresh(is_last ? model::Reach::last : model::Reach::all)) ended.push_back(source);
  }
  is_last = is_last || ended.size() == live_.size();
  position_->merge.poll(is_last, now - std::min(now, scale_.ticks(kLongAgoNs)));
  for (model::LiveSource* source : live_) {
    source->refresh_metadata();
    source->info().owners.forget_old();
  }
  for (model::LiveSource* source : ended) std::erase(live_, source);
  shared_->schema.update();
  fix_origin();
  report_notes();
  is_all_written_ = is_last;
  return !is_last;
}

void Reader::start_tracking() {
  phase_ = Phase::tracking;
  if (start_.checkpoint) {
    position_->tracker.restore(*start_.checkpoint);
  } else {
    position_->tracker.start_cold(start_.tsc);
  }
}

bool Reader::next_untracked(model::Batch& batch) {
  if (!position_->merge.next(batch, phase_ == Phase::before_start ? start_.tsc - 1 : UINT64_MAX))
    return false;
  position_->tracker.pass_over(batch);
  selector_.meet(streams());
  selector_.select(batch);
  return true;
}

/// Whether every event that is stamped by then has been given.
bool Reader::is_past(std::uint64_t tsc) const {
  return position_->merge.next_tsc() > tsc && !position_->merge.has_waiting_until(tsc) &&
         !position_->lanes->has_unread_until(tsc);
}

void Reader::stop_if_past_selection() {
  const Family* family = selector_.family();
  const std::uint64_t next_tsc = position_->merge.next_tsc();
  if (next_tsc <= std::min(selector_.until(), family != nullptr ? family->begin_tsc() : UINT64_MAX))
    return;
  // A look goes through every object in flight, and much of the outline.
  constexpr std::size_t kLeastBetweenLooks = 4096;
  events_to_next_look_ =
      std::max(tracker().slots(), std::min(kLeastBetweenLooks, query().effort.grain));
  bool has_selected = false;
  if (coverage_ == Coverage::selected_objects) {
    tracker().for_each_open(
        [&](const model::Life& life) { has_selected = has_selected || life.is_selected; });
  }
  if (has_selected) return;
  if (is_past(selector_.until())) {
    // A later change may still cast doubt on the objects.
    const bool wants_changes =
        coverage_ == Coverage::selected_objects && !query().effort.is_second_look;
    phase_ = wants_changes ? Phase::gaps_only : Phase::done;
  } else if (family != nullptr &&
             !tracker().names_any([&](model::ObjectId id) { return family->includes(id); }) &&
             is_past(family->begin_tsc())) {
    // No selection hides a loss or a change.
    phase_ = Phase::gaps_only;
  }
  if (phase_ == Phase::gaps_only) position_->lanes->skip_the_rest();
}

void Reader::note_doubts(const model::Batch& batch) {
  const std::size_t before = doubts_.size();
  for (const model::Event& event : batch.events) {
    if (event.is_selected && event.life != nullptr && event.life->doubt != model::Doubt::none) {
      doubts_.emplace(event.life->type(), event.life->doubt);
    }
  }
  if (doubts_.size() != before && !slice_end_) report_doubts();
}

void Reader::report_doubts() {
  if (query().effort.is_second_look) return;
  for (const auto& [type, doubt] : doubts_) {
    source().problems().warn(
        describe(doubt, schema().title_of(type) + " (" + schema().prefix_of(type) + ")"));
  }
}

bool Reader::finish(model::Batch& batch) {
  if (!is_all_written_ || slice_end_) return false;
  phase_ = Phase::done;
  if (keeper_ && outline_ == nullptr) keeper_->keep_outline();
  position_->tracker.finish(batch);
  return !batch.finished.empty();
}

bool Reader::next(model::Batch& batch) {
  if (phase_ == Phase::before_start) [[unlikely]] {
    if (next_untracked(batch)) return true;
    start_tracking();
  }
  if (coverage_ != Coverage::everything && can_seek() && events_to_next_look_ == 0 &&
      phase_ == Phase::tracking && !slice_end_) {
    stop_if_past_selection();
  }
  if (phase_ != Phase::tracking) return phase_ == Phase::gaps_only && next_untracked(batch);

  Position& position = *position_;
  if (!position.merge.next(batch, slice_end_ ? *slice_end_ - 1 : UINT64_MAX)) return finish(batch);
  position.tracker.track(batch);
  selector_.meet(streams());
  selector_.select(batch);
  if (position.tracker.has_doubts()) note_doubts(batch);
  events_tracked_ += batch.events.size();
  events_to_next_look_ -= std::min(events_to_next_look_, batch.events.size());
  if (keeper_)
    keeper_->advance(batch.events.size(), position.merge.next_new_tsc(), position.tracker);
  return true;
}

}  // namespace shmtrace::core
