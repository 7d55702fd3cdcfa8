#include "read/input/arrivals.hpp"

#include <dirent.h>

#include <algorithm>
#include <memory>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/file.hpp"

namespace shmtrace::input {

Arrivals::Arrivals(Wanted wanted, model::Problems& problems)
    : wanted_(std::move(wanted)), problems_(problems) {
  for (const Segment& each : look()) {
    if (each.is_live != true) past_.insert(each);
  }
}

void Arrivals::update(const std::string& path, Known& known) {
  const Segment& before = known.segment;
  const bool is_readable = !before.path.empty() && before.trouble.empty();
  if (is_readable && !wanted_.name.empty() && !Wanted{wanted_.name}.matches(before)) return;
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) status = {};
  const Stamp stamp{status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  const bool is_unchanged = std::exchange(known.stamp, stamp) == stamp && known.look != 0;
  const bool is_settled =
      before.path.empty() || !wanted_.matches(before) || (is_readable && before.is_live == false);
  if (is_unchanged && is_settled) return;

  Segment now = examine_segment(path).value_or(Segment());
  // SPDK's files have no start time, and their time of change may move until the very end.
  known.is_taken = known.is_taken && !now.tells_its_start() && now.inode == before.inode;
  if (known.is_taken) past_.insert(now);
  known.is_taken = known.is_taken && now.is_live == true;
  known.segment = std::move(now);
}

void Arrivals::report_trouble(Known& known) {
  constexpr std::uint64_t kTimeToStartNs = kNsPerSecond;  // A new file is briefly empty.
  const Segment& segment = known.segment;
  if (segment.is_foreign && wanted_.is_anything()) return;
  if (known.troubled_since_ns == 0) known.troubled_since_ns = system_ns();
  if (system_ns() - known.troubled_since_ns >= kTimeToStartNs)
    problems_.warn(segment.trouble + "; still waiting");
}

std::vector<Segment> Arrivals::look() {
  constexpr std::uint64_t kShortestNapNs = 500'000;
  constexpr std::uint64_t kLongestNapNs = kNsPerSecond / 2;
  constexpr std::uint64_t kRestPerWork = 32;
  const std::uint64_t start_ns = system_ns(CLOCK_THREAD_CPUTIME_ID);
  const std::string directory = segment_directory();
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(directory.c_str()), closedir);
  if (!listing) throw system_error("cannot list " + directory);
  ++looks_;
  std::vector<Segment> found;
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    auto place = known_.find(name);
    if (place == known_.end()) place = known_.try_emplace(std::string(name)).first;
    Known& known = place->second;
    update(directory + (directory.ends_with('/') ? "" : "/") + place->first, known);
    known.look = looks_;
    const Segment& segment = known.segment;
    if (segment.path.empty() || !wanted_.matches(segment)) continue;
    if (!segment.trouble.empty()) {
      report_trouble(known);
      continue;
    }
    known.troubled_since_ns = 0;
    if (!past_.recall(segment) || segment.is_live == true) found.push_back(segment);
  }
  std::erase_if(known_, [&](const auto& each) { return each.second.look != looks_; });
  past_.end_look();
  sort_by_age(found);
  nap_ns_ = std::clamp((system_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * kRestPerWork,
                       kShortestNapNs, kLongestNapNs);
  return found;
}

void Arrivals::take(const Segment& segment) {
  past_.insert(segment);
  const auto known =
      known_.find(std::string_view(segment.path).substr(segment.path.rfind('/') + 1));
  if (known != known_.end()) known->second.is_taken = segment.is_live == true;
}

std::optional<Segment> Arrivals::take_next() {
  std::vector<Segment> found = look();
  if (std::ranges::count(found, true, &Segment::is_live) > 1) {
    found = {choose_segment(wanted_, problems_)};  // Lists them in its error.
  }
  if (found.empty()) return std::nullopt;
  take(found.front());
  return found.front();
}

}  // namespace shmtrace::input
