#include "read/core/outlines.hpp"

#include <algorithm>
#include <utility>

#include "read/core/sorted_lane.hpp"

namespace shmtrace::core {
namespace {

/// Back-dated events are sorted among those before them, so a lane starts well before the first
/// stretch that reaches `tsc`, and where nothing earlier is stamped later than what follows.
std::size_t first_needed(const model::LaneOutline& lane, std::uint64_t tsc) {
  const std::vector<model::Stretch>& stretches = lane.stretches;
  std::vector<std::uint64_t> latest_before = {0};
  std::size_t first = 0;
  for (; first < stretches.size() && stretches[first].latest_tsc < tsc; ++first) {
    latest_before.push_back(std::max(latest_before.back(), stretches[first].latest_tsc));
  }
  std::uint64_t events = 0;
  std::uint64_t earliest = UINT64_MAX;  // Of the events that fill the window at `tsc`.
  while (first > 0 && (events < 2 * kReorderWindow || latest_before[first] > earliest)) {
    const model::Stretch& before = stretches[--first];
    if (events < kReorderWindow) earliest = std::min(earliest, before.earliest_tsc);
    events += before.events;
  }
  return first;
}

}  // namespace

std::uint64_t events_in(const model::Outline& outline) noexcept {
  std::uint64_t events = 0;
  for (const model::LaneOutline& lane : outline) {
    for (const model::Stretch& stretch : lane.stretches) events += stretch.events;
  }
  return events;
}

Density::Density(const model::Outline& outline) {
  for (const model::LaneOutline& lane : outline) {
    for (const model::Stretch& stretch : lane.stretches) {
      if (stretch.events != 0) points_.push_back({stretch.earliest_tsc, stretch.events});
      if (stretch.has_bookkeeping && &stretch != lane.stretches.data())
        unskippable_ += stretch.events;
    }
  }
  std::ranges::stable_sort(points_, {}, &Point::tsc);
  for (Point& point : points_) events_ += std::exchange(point.events_before, events_);
}

std::uint64_t Density::events_before(std::uint64_t tsc) const noexcept {
  const auto point = std::ranges::lower_bound(points_, tsc, {}, &Point::tsc);
  return point != points_.end() ? point->events_before : events_;
}

std::uint64_t Density::tsc_after(std::uint64_t events) const noexcept {
  const auto point = std::ranges::upper_bound(points_, events, {}, &Point::events_before);
  return point != points_.begin() ? std::prev(point)->tsc : 0;
}

class LanesFrom::Cursor : public model::Lane {
 public:
  Cursor(LanesFrom& lanes, std::size_t index)
      : lanes_(lanes), index_(index), lane_(lanes.source_.open_lane(index)) {
    lanes_.unread_[index] = 0;
  }

  bool read(model::Words& out) override {
    const std::vector<model::Stretch>& stretches = lanes_.outline_[index_].stretches;
    std::size_t& next = lanes_.unread_[index_];
    std::size_t to_skip = 0;
    for (; reads_ == 0 && next < stretches.size() && !stretches[next].has_bookkeeping &&
           (next < lanes_.firsts_[index_] || lanes_.skips_rest_);
         ++next) {
      to_skip += stretches[next].reads;
    }
    if (to_skip != 0) lane_->skip(to_skip);
    if (next < stretches.size() && ++reads_ >= stretches[next].reads) {
      ++next;
      reads_ = 0;
    }
    return lane_->read(out);
  }

 private:
  LanesFrom& lanes_;
  std::size_t index_;
  std::unique_ptr<model::Lane> lane_;
  std::size_t reads_ = 0;  ///< Within the stretch.
};

LanesFrom::LanesFrom(model::Source& source, const model::Outline& outline, std::uint64_t tsc)
    : source_(source), outline_(outline), unread_(outline.size()) {
  for (const model::LaneOutline& lane : outline) {
    firsts_.push_back(tsc != 0 ? first_needed(lane, tsc) : 0);
    for (std::size_t index = 0; index < firsts_.back(); ++index) {
      if (lane.stretches[index].has_bookkeeping) continue;
      for (const auto& [id, count] : lane.begins_in(index)) skipped_begins_[id] += count;
    }
  }
}

std::unique_ptr<model::Lane> LanesFrom::open(std::size_t lane) {
  return lane < outline_.size() ? std::make_unique<Cursor>(*this, lane) : source_.open_lane(lane);
}

bool LanesFrom::has_unread_until(std::uint64_t tsc) const noexcept {
  for (std::size_t lane = 0; lane < outline_.size(); ++lane) {
    const auto unread = std::span(outline_[lane].stretches).subspan(unread_[lane]);
    if (std::ranges::any_of(unread,
                            [&](const model::Stretch& each) { return each.earliest_tsc <= tsc; }))
      return true;
  }
  return false;
}

}  // namespace shmtrace::core
