#include "capture/live/roster.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"

namespace shmtrace::capture {

Roster::Roster(const input::Wanted& wanted, bool wants_all, model::Problems& problems)
    : wanted_(wanted), wants_all_(wants_all), problems_(problems), newcomers_(wanted, problems) {}

void Roster::look() {
  constexpr std::uint64_t kShortestPauseNs = 20'000'000;
  constexpr std::uint64_t kLongestPauseNs = 2 * kNsPerSecond;
  constexpr std::uint64_t kNapsPerPause = 12;
  std::vector<input::Segment> found = newcomers_.take(input::Newcomers::Look::now);
  const std::uint64_t pause_ns =
      std::clamp(kNapsPerPause * newcomers_.nap_ns(), kShortestPauseNs, kLongestPauseNs);
  const bool is_first = std::exchange(next_look_ns_, system_ns() + pause_ns) == 0;
  if (!wants_all_ && std::ranges::count(found, true, &input::Segment::is_live) > 1) {
    try {
      static_cast<void>(input::choose_segment(wanted_, problems_));  // Lists them in its error.
    } catch (const Error& error) {
      if (is_first) throw;
      problems_.warn(std::string(error.what()) + "\nthey are read one after the other");
    }
  }
  waiting_.assign(found.begin(), found.end());
}

std::optional<input::Segment> Roster::next() {
  if (!has_room()) return std::nullopt;
  if (waiting_.empty() && system_ns() >= next_look_ns_) look();
  if (waiting_.empty()) return std::nullopt;
  input::Segment segment = std::move(waiting_.front());
  waiting_.pop_front();
  ++followed_;
  return segment;
}

std::optional<std::string> trouble_with(const input::Segment& segment, const Error& error) {
  if (access(segment.path.c_str(), F_OK) != 0) return std::nullopt;
  const std::string text = error.what();
  return text.find(segment.path) != std::string::npos ? text : segment.path + ": " + text;
}

void forget_old_clock_pairs(model::TraceInfo& info) {
  constexpr std::ptrdiff_t kKept = 3600;
  auto& pairs = info.clock_pairs;
  if (std::ssize(pairs) > 2 * kKept) pairs.erase(pairs.begin() + 1, pairs.end() - kKept);
}

}  // namespace shmtrace::capture
