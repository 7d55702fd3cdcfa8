#include "capture/watch/captures.hpp"

#include <algorithm>

namespace shmtrace::capture {
namespace {

using State = Incident::State;

constexpr std::size_t kMostListed = 16;

bool is_open(const Incident& incident) noexcept { return incident.state == State::open; }

}  // namespace

Captures::Captures(const WatchOptions& options, const model::TimeScale& scale, WatchTotals& totals)
    : before_(scale.ticks(options.before_ns)),
      after_(scale.ticks(options.after_ns)),
      hold_off_(scale.ticks(options.hold_off_ns)),
      patience_(scale.ticks(options.patience_ns)),
      max_files_(options.max_files),
      totals_(totals) {}

std::uint64_t Captures::patient_until(const Capture& capture) const {
  return later_by(capture.incidents.front().crossing, patience_);
}

Span Captures::span_of(const Capture& capture) const {
  Span span{UINT64_MAX, later_by(capture.incidents.front().last, after_)};
  for (const Incident& incident : capture.incidents) {
    span.from = std::min(span.from, incident.begin - std::min(incident.begin, before_));
    span.until = std::max(span.until, incident.last);
  }
  return span;
}

bool Captures::join(const Incident& incident) {
  if (pending_.empty()) return false;
  Capture& capture = pending_.back();
  const Incident& cause = capture.incidents.front();
  // A stall explains the slow objects before it, so there is room for it after them.
  const bool has_room =
      capture.incidents.size() < (incident.state == State::stall ? 2 * kMostListed : kMostListed);
  const std::uint64_t until = has_room ? later_by(cause.last, after_) : span_of(capture).until;
  const bool is_waiting = is_open(cause) && incident.crossing <= patient_until(capture);
  if (incident.crossing > until && !(is_waiting && has_room)) return false;
  if (has_room) {
    capture.incidents.push_back(incident);
  } else {
    ++capture.unlisted;
  }
  ++totals_.joined;
  return true;
}

void Captures::raise(const Incident& incident) {
  if (join(incident)) return;
  if (totals_.files + totals_.unsaved >= max_files_) {
    ++totals_.over_cap;
  } else if (hold_off_ != 0 && incident.crossing < quiet_until_) {
    ++totals_.held_off;
    ++suppressed_;
  } else {
    pending_.push_back({{incident}, 0, std::exchange(suppressed_, 0)});
    ++totals_.unsaved;
    quiet_until_ = later_by(incident.crossing, hold_off_);
  }
}

bool Captures::update(const Incident& incident) {
  for (auto capture = pending_.begin(); capture != pending_.end(); ++capture) {
    std::vector<Incident>& incidents = capture->incidents;
    const auto listed = std::ranges::find(incidents, incident.id, &Incident::id);
    if (listed == incidents.end()) continue;
    if (!incident.is_withdrawn()) {
      const std::uint64_t last = std::max(listed->last, incident.last);
      *listed = incident;
      listed->last = last;
    } else if (incidents.size() > 1) {
      incidents.erase(listed);
      --totals_.joined;
    } else {
      suppressed_ += capture->suppressed;
      if (capture + 1 == pending_.end()) quiet_until_ = 0;
      pending_.erase(capture);
      --totals_.unsaved;
    }
    return true;
  }
  return false;
}

bool Captures::is_due(std::uint64_t now) const {
  if (pending_.empty()) return false;
  const Capture& capture = pending_.front();
  return now > span_of(capture).until &&
         (now > patient_until(capture) || std::ranges::none_of(capture.incidents, is_open));
}

Capture Captures::take() {
  Capture capture = std::move(pending_.front());
  pending_.pop_front();
  return capture;
}

std::uint64_t Captures::needed_from() const {
  std::uint64_t from = UINT64_MAX;
  for (const Capture& capture : pending_) from = std::min(from, span_of(capture).from);
  return from;
}

}  // namespace shmtrace::capture
