#include "read/input/newcomers.hpp"

#include <sys/stat.h>

#include "base/clock.hpp"
#include "base/file.hpp"

namespace shmtrace::input {

bool Newcomers::is_due() {
  // SPDK fills its file after creating it, or reuses one, and neither changes the directory.
  constexpr std::uint64_t kLongestWaitNs = 50'000'000;
  // A directory's time moves in steps, within which a second change does not show.
  constexpr std::uint64_t kTimeStepNs = 20'000'000;
  const std::uint64_t now_ns = system_ns();
  if (now_ns - looked_ns_ < nap_ns()) return false;
  struct stat status {};
  if (stat(segment_directory().c_str(), &status) != 0) return true;
  const decltype(directory_time_) time(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  if (std::exchange(directory_time_, time) != time) changed_ns_ = now_ns;
  return looked_ns_ < changed_ns_ + kTimeStepNs || now_ns - looked_ns_ >= kLongestWaitNs;
}

std::vector<Segment> Newcomers::take(Look look) {
  if (look == Look::if_due && !is_due()) return {};
  std::vector<Segment> found;
  const std::set<std::uint64_t> before = std::exchange(live_inodes_, {});
  for (Segment& each : arrivals_.look()) {
    arrivals_.take(each);
    const bool is_new = each.tells_its_start() ? given_.insert(each)
                                               : live_inodes_.insert(each.inode).second &&
                                                     !before.contains(each.inode);
    if (is_new) found.push_back(std::move(each));
  }
  given_.end_look();
  looked_ns_ = system_ns();
  return found;
}

}  // namespace shmtrace::input
