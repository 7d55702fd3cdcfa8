#include "read/set/clock_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shmtrace::set {

ClockFit::ClockFit(Ns anchor, Ns offset, double slack, double most_drift)
    : anchor_(anchor),
      offset_(offset),
      corners_{
          {-slack, -most_drift}, {slack, -most_drift}, {slack, most_drift}, {-slack, most_drift}} {}

void ClockFit::clip(Ns time, Ns correction, double sign) {
  const auto elapsed = static_cast<double>(time - anchor_);
  const auto bound = static_cast<double>(correction - offset_);
  const auto room = [&](const Corner& each) {
    return sign * (each.offset + each.drift * elapsed - bound);
  };
  if (std::ranges::all_of(corners_, [&](const Corner& each) { return room(each) >= 0; })) return;
  std::vector<Corner> kept;
  for (std::size_t i = 0; i < corners_.size(); ++i) {
    const Corner& a = corners_[i];
    const Corner& b = corners_[(i + 1) % corners_.size()];
    if (room(a) >= 0) kept.push_back(a);
    if ((room(a) > 0 && room(b) < 0) || (room(a) < 0 && room(b) > 0)) {
      const double part = room(a) / (room(a) - room(b));
      kept.push_back({std::lerp(a.offset, b.offset, part), std::lerp(a.drift, b.drift, part)});
    }
  }
  corners_ = std::move(kept);
}

std::pair<Ns, Ns> ClockFit::range_at(Ns time) const noexcept {
  const auto elapsed = static_cast<double>(time - anchor_);
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (const Corner& each : corners_) {
    least = std::min(least, each.offset + each.drift * elapsed);
    most = std::max(most, each.offset + each.drift * elapsed);
  }
  return {offset_ + least, offset_ + most};
}

std::pair<double, double> ClockFit::offsets_for(double drift) const noexcept {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (std::size_t i = 0; i < corners_.size(); ++i) {
    const Corner& a = corners_[i];
    const Corner& b = corners_[(i + 1) % corners_.size()];
    if (drift < std::min(a.drift, b.drift) || drift > std::max(a.drift, b.drift)) continue;
    const double part = a.drift != b.drift ? (drift - a.drift) / (b.drift - a.drift) : 0;
    least = std::min(least, std::lerp(a.offset, b.offset, part));
    most = std::max(most, std::lerp(a.offset, b.offset, part));
  }
  return {least, most};
}

Correction ClockFit::middle() const noexcept {
  const auto [slowest, fastest] = std::ranges::minmax(corners_, {}, &Corner::drift);
  const double drift = (slowest.drift + fastest.drift) / 2;
  const auto [least, most] = offsets_for(drift);
  return {anchor_, offset_ + (least + most) / 2, drift};
}

bool ClockFit::allows_none() const noexcept {
  const auto [least, most] = offsets_for(0);
  return offset_ + least <= 0 && 0 <= offset_ + most;
}

Ns ClockFit::error_of(const Correction& chosen, Ns from, Ns until) const noexcept {
  Ns error = 0;
  for (const Ns time : {from, until}) {
    const auto [least, most] = range_at(time);
    error = std::max({error, chosen.at(time) - least, most - chosen.at(time)});
  }
  return error;
}

}  // namespace shmtrace::set
