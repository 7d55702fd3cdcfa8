#include "read/core/sorted_lane.hpp"

#include <algorithm>
#include <cstring>

namespace shmtrace::core {

bool SortedLane::fill() {
  if (!settled().empty()) return true;
  if (std::exchange(parked_, {})) lane_ = open_();
  while (settled().empty() && !has_ended_) {
    compact();
    has_ended_ = !read_more();
  }
  if (!settled().empty()) return true;
  words_ = model::Words();
  items_ = model::RawVector<Item>();
  next_ = 0;
  lane_.reset();
  return false;
}

void SortedLane::park() {
  const Parked parked{first_tsc(), earliest_tsc()};
  const std::uint32_t rank = rank_;
  SortedLane fresh([] { return nullptr; }, process_, index_, *streams_);
  fresh.open_ = std::move(open_);
  *this = std::move(fresh);
  parked_ = parked;
  rank_ = rank;
}

std::uint64_t SortedLane::first_tsc() const noexcept {
  if (parked_) return parked_->first_tsc;
  for (const Item& item : waiting()) {
    if (model::is_event(words_[item.offset])) return item.key;
  }
  return UINT64_MAX;
}

std::uint64_t SortedLane::earliest_tsc() const noexcept {
  std::uint64_t earliest = parked_ ? parked_->earliest_tsc : UINT64_MAX;
  for (const Item& item : waiting()) earliest = std::min(earliest, words_[item.offset + 1]);
  return earliest;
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
  const model::Stream* before = std::exchange(stream_, &streams_->of(thread, process_, index_));
  if (stream_ != before)
    has_had_events_ = !thread.is_application() || thread.kind == model::ThreadKind::unknown;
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

void SortedLane::add_loss(std::size_t at) {
  const model::Record record(&words_[at], abi::record_words(words_[at]));
  const model::Loss loss = model::read_loss(record);
  if (loss.kind == model::LossKind::cleared) {
    has_had_events_ = true;
    return streams_->note_cleared();
  }
  if (!has_had_events_ && loss.from != 0 && loss.kind == model::LossKind::lost &&
      record.size() > 4) {
    words_[at + 4] = static_cast<std::uint64_t>(model::LossKind::ringless);
  }
  previous_key_ = top_key_ = std::max(top_key_, record[1]);
  items_.push_back({top_key_, static_cast<std::uint32_t>(at), stream_->index});
  barrier_ = items_.size();
}

/// Takes events for as long as they are in order, and returns where they end.
std::size_t SortedLane::add_in_order(std::size_t at) {
  constexpr std::size_t kMostAtOnce = 4096;  // Room for more would mostly stay unused.
  const std::uint64_t* const words = words_.data();
  const std::size_t end = std::min(words_.size(), at + 2 * kMostAtOnce);
  const std::size_t before = items_.size();
  items_.resize(before + (end - at + 1) / 2);
  Item* item = &items_[before];
  const std::uint32_t stream = stream_->index;
  std::uint64_t top = top_key_;
  for (; at < end && model::is_event(words[at]) && words[at + 1] >= top;
       at += abi::record_words(words[at])) {
    top = words[at + 1];
    *item++ = {top, static_cast<std::uint32_t>(at), stream};
  }
  items_.resize(static_cast<std::size_t>(item - items_.data()));
  previous_key_ = top_key_ = top;
  return at;
}

bool SortedLane::read_more() {
  std::size_t at = words_.size();
  if (!lane_->read(words_)) return false;
  while (at < words_.size()) {
    const std::uint64_t header = words_[at];
    if (model::record_id(header) == model::kThreadId) {
      switch_thread(model::read_thread({&words_[at], abi::record_words(header)}));
    } else if (stream_ == nullptr) {
      switch_thread(model::unknown_thread());
      continue;
    } else if (!model::is_event(header)) {
      add_loss(at);
    } else if (has_had_events_ = true; words_[at + 1] >= top_key_) {
      at = add_in_order(at);
      continue;
    } else {
      place({words_[at + 1], static_cast<std::uint32_t>(at), stream_->index});
    }
    at += abi::record_words(header);
  }
  words_.resize(words_.size() + kSlackWords, 0);
  words_.resize(words_.size() - kSlackWords);
  return true;
}

}  // namespace shmtrace::core
