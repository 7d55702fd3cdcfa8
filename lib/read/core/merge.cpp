#include "read/core/merge.hpp"

#include <algorithm>
#include <cstring>

#include "read/core/scopes.hpp"

namespace shmtrace::core {
namespace {

/// Returns where the next payload goes.
[[gnu::always_inline]] inline std::uint64_t* decode(const std::uint64_t* record,
                                                    model::Schema& schema,
                                                    const model::Stream* stream,
                                                    model::Event& event, std::uint64_t* payload) {
  const std::uint64_t header = record[0];
  const std::size_t words = abi::record_words(header);
  std::size_t at = 2;
  event.tsc = record[1];
  event.object = (header & SHMTRACE_RECORD_OBJECT) != 0 && at < words ? record[at++] : 0;
  event.size = (header & SHMTRACE_RECORD_SIZE) != 0 && at < words ? record[at++] : 0;
  event.tracepoint = &schema.of_record(stream->process, model::record_id(header));
  event.thread = stream;
  event.owner = static_cast<std::uint32_t>(header >> SHMTRACE_RECORD_OWNER_SHIFT);
  event.kind = event.tracepoint->kind;
  event.has_object = event.object != 0 || (header & SHMTRACE_RECORD_ZERO_IS_OBJECT) != 0;
  event.is_truncated = (header & SHMTRACE_RECORD_TRUNCATED) != 0;
  event.is_selected = true;
  event.payload = payload;
  event.payload_words = static_cast<std::uint16_t>(words - at);
  for (; at < words; ++at) {
    *payload++ = record[at];
    asm("");  // A call to memcpy would cost more than these few words.
  }
  return payload;
}

}  // namespace

void Merge::open_new_lanes() {
  for (std::uint32_t process = 0; process < opened_.size(); ++process) {
    model::Source& source = *traces_.sources()[process];
    while (opened_[process] < source.lane_count()) {
      lanes_.emplace_back(source.open_lane(opened_[process]++), process, lanes_.size(), streams_);
    }
  }
}

void Merge::push(std::uint32_t lane) {
  SortedLane& sorted = lanes_[lane];
  if (is_live_ ? sorted.settled().empty() : !sorted.fill()) return;
  heads_.push_back({sorted.settled().front().key, sorted.rank(), lane});
  std::ranges::push_heap(heads_, std::greater());
}

void Merge::start() {
  open_new_lanes();
  for (std::uint32_t lane = 0; lane < lanes_.size(); ++lane) push(lane);
}

void Merge::poll(bool is_last, std::uint64_t long_ago) {
  constexpr std::size_t kBacklogEvents = 1 << 15;
  is_live_ = true;
  open_new_lanes();
  heads_.clear();
  std::uint64_t latest = 0;
  std::size_t waiting = 0;
  for (std::uint32_t lane = 0; lane < lanes_.size(); ++lane) {
    latest = std::max(latest, lanes_[lane].drain());
    waiting += lanes_[lane].waiting().size();
    push(lane);
  }
  // When nothing has come, whatever waits is older than anything still to come.
  horizon_ = is_last || latest == 0 ? UINT64_MAX : latest_read_;
  // Holding a backlog over to the next call would cost a reader that is behind even more time.
  if (waiting > kBacklogEvents) horizon_ = std::max(horizon_, long_ago);
  latest_read_ = latest;
}

std::optional<std::uint64_t> Merge::first_tsc() const {
  std::optional<std::uint64_t> first;
  for (const SortedLane& lane : lanes_) {
    for (const SortedLane::Item& item : lane.waiting()) {
      if (!model::is_event(lane.words()[item.offset])) continue;
      first = std::min(first.value_or(UINT64_MAX), item.key);
      break;
    }
  }
  return first;
}

bool Merge::next(model::Batch& batch) {
  const std::size_t most_words = 8 * batch.most_events;
  batch.events.resize(batch.most_events);
  batch.payloads.resize(most_words + SHMTRACE_RECORD_WORDS_MASK);
  model::Event* event = batch.events.data();
  std::uint64_t* payload = batch.payloads.data();
  const model::Event* const last_event = event + batch.most_events;
  const std::uint64_t* const last_payload = payload + most_words;

  while (!heads_.empty() && heads_.front().key <= horizon_ && event < last_event &&
         payload < last_payload) {
    std::ranges::pop_heap(heads_, std::greater());
    const Head head = heads_.back();
    heads_.pop_back();
    // The lane runs on until another's turn, so the heap is touched only when they alternate.
    std::uint64_t limit = horizon_;
    if (!heads_.empty()) {
      const Head& other = heads_.front();
      limit = std::min(limit, other.key - (other.rank < head.rank ? 1 : 0));
    }
    SortedLane& lane = lanes_[head.lane];
    const auto items = lane.settled();
    const std::uint64_t* words = lane.words();
    const model::Stream* stream = &streams_.all()[items[0].stream];
    std::size_t taken = 0;
    do {
      if (items[taken].stream != stream->index) stream = &streams_.all()[items[taken].stream];
      payload = decode(words + items[taken].offset, schema_, stream, *event++, payload);
    } while (++taken < items.size() && items[taken].key <= limit && event < last_event &&
             payload < last_payload);
    if (schema_.has_scopes()) [[unlikely]] {
      mark_left_scopes({event - taken, taken}, lane, schema_, is_live_);
    }
    lane.consume(taken);
    push(head.lane);
  }
  batch.events.resize(static_cast<std::size_t>(event - batch.events.data()));
  return !batch.events.empty();
}

}  // namespace shmtrace::core
