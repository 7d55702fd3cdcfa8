#include "analysis/stalls/recent_pauses.hpp"

#include <algorithm>

namespace shmtrace::analysis {

void RecentPauses::fold() {
  constexpr std::ptrdiff_t kMost = 4096;
  if (unsorted_count_ == 0) return;
  std::array<std::uint8_t, 65> kept{};  // Latest first.
  static_assert(kept.size() > std::tuple_size_v<decltype(unsorted_)>);
  std::size_t count = 1;
  std::size_t at = std::exchange(unsorted_count_, 0) - 1;
  kept[0] = static_cast<std::uint8_t>(at);
  std::uint64_t most = unsorted_[at].ticks();
  while (at-- > 0) {
    const std::uint64_t ticks = unsorted_[at].ticks();
    kept[count] = static_cast<std::uint8_t>(at);
    count += ticks > most ? 1 : 0;
    most = std::max(most, ticks);
  }
  while (!longest_.empty() && longest_.back().ticks() <= most) longest_.pop_back();
  if (std::ssize(longest_) >= kMost) longest_.erase(longest_.begin(), longest_.begin() + kMost / 2);
  while (count > 0) longest_.push_back(unsorted_[kept[--count]]);
}

void RecentPauses::mark_held(std::uint64_t begin_tsc, std::uint64_t last_tsc) {
  fold();
  for (auto each = longest_.rbegin(); each != longest_.rend() && each->end > begin_tsc; ++each) {
    each->has_held_selected = each->has_held_selected || each->end <= last_tsc;
  }
}

void RecentPauses::append(RecentPauses& later, std::uint64_t tsc) {
  later.fold();
  for (const Recent& each : later.longest_) {
    if (each.start >= tsc) add(each.start, each.end, each.after);
  }
}

const RecentPauses::Recent& RecentPauses::longest_since(std::uint64_t tsc) {
  fold();
  const auto first = std::ranges::upper_bound(longest_, tsc, {}, &Recent::end);
  if (first >= longest_.end() - 1) return longest_.back();
  return first->end - std::max(first->start, tsc) >= first[1].ticks() ? first[0] : first[1];
}

}  // namespace shmtrace::analysis
