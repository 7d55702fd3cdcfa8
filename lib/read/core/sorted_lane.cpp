#include "read/core/sorted_lane.hpp"

#include <algorithm>
#include <cstring>

namespace shmtrace::core {

bool SortedLane::fill() {
  if (!settled().empty()) return true;
  while (settled().empty() && !has_ended_) {
    compact();
    has_ended_ = !read_more();
  }
  if (!settled().empty()) return true;
  words_ = model::Words();
  return false;
}

std::uint64_t SortedLane::drain() {
  // Past this the rest waits in the ring, where an overrun is at least counted.
  constexpr std::size_t kMostWords = std::size_t{1} << 27;
  compact();
  const std::size_t before = items_.size();
  while (words_.size() < kMostWords && read_more()) continue;
  has_ended_ = true;
  return items_.size() > before ? previous_key_ : 0;
}

void SortedLane::compact() {
  // What still waits has to be moved, so a small buffer first grows until little of it does.
  constexpr std::size_t kSmallWords = std::size_t{1} << 17;
  if (next_ == 0 || (words_.size() < kSmallWords && next_ < 4 * waiting().size())) return;
  floor_key_ = items_[next_ - 1].key;
  items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(next_));
  barrier_ -= std::min(barrier_, next_);
  next_ = 0;

  auto first = static_cast<std::uint32_t>(words_.size());
  for (const Item& item : items_) first = std::min(first, item.offset);
  if (2 * first >= words_.size() - first) {
    words_.erase(words_.begin(), words_.begin() + first);
    for (Item& item : items_) item.offset -= first;
    return;
  }
  // An event from the far future waits here for long, and must not keep all that came after it.
  model::Words packed;
  packed.reserve(words_.capacity());
  for (Item& item : items_) {
    const model::Record record(&words_[item.offset], abi::record_words(words_[item.offset]));
    item.offset = static_cast<std::uint32_t>(packed.size());
    model::append(packed, record);
  }
  words_.swap(packed);
}

void SortedLane::switch_thread(const model::Thread& thread) {
  stream_ = &streams_.of(thread, process_, index_);
  constexpr std::uint32_t kAfterAllOthers = 1U << 31;
  if (thread.is_log()) rank_ = index_ | kAfterAllOthers;
}

void SortedLane::place(Item item) {
  const std::size_t size = items_.size();
  const std::size_t first =
      std::max({next_, barrier_, std::max(size, kReorderWindow) - kReorderWindow});
  if (item.key < (first > 0 ? items_[first - 1].key : floor_key_)) item.key = previous_key_;
  const auto after = std::ranges::upper_bound(items_.begin() + static_cast<std::ptrdiff_t>(first),
                                              items_.end(), item.key, {}, &Item::key);
  previous_key_ = item.key;
  items_.insert(after, item);
}

bool SortedLane::read_more() {
  std::size_t at = words_.size();
  if (!lane_->read(words_)) return false;
  for (std::size_t length = 0; at < words_.size(); at += length) {
    const std::uint64_t header = words_[at];
    length = abi::record_words(header);
    if (!model::is_event(header) || stream_ == nullptr) [[unlikely]] {
      const model::Record record(&words_[at], length);
      if (model::record_id(header) == model::kThreadId) {
        switch_thread(model::read_thread(record));
        continue;
      }
      if (stream_ == nullptr) switch_thread(model::unknown_thread());
      if (!model::is_event(header)) {
        if (model::read_loss(record).kind == model::LossKind::cleared) continue;
        previous_key_ = top_key_ = std::max(top_key_, record[1]);
        items_.push_back({top_key_, static_cast<std::uint32_t>(at), stream_->index});
        barrier_ = items_.size();
        continue;
      }
    }
    const Item item{words_[at + 1], static_cast<std::uint32_t>(at), stream_->index};
    if (item.key >= top_key_) [[likely]] {
      previous_key_ = top_key_ = item.key;
      items_.push_back(item);
    } else {
      place(item);
    }
  }
  return true;
}

}  // namespace shmtrace::core
