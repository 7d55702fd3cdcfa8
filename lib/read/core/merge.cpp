#include "read/core/merge.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "read/core/scopes.hpp"

namespace shmtrace::core {
namespace {

/// Returns where the next payload goes. Records differ from one to the next, so it has no branch
/// on their form.
[[gnu::always_inline]] inline std::uint64_t* decode(const std::uint64_t* record,
                                                    const model::Tracepoint& tracepoint,
                                                    const model::Stream* stream,
                                                    model::Event& event, std::uint64_t* payload) {
  constexpr std::size_t kCopiedAtOnce = SortedLane::kSlackWords / 2;
  const std::uint64_t header = record[0];
  const std::size_t words = abi::record_words(header);
  const std::size_t has_object = static_cast<std::size_t>((header & SHMTRACE_RECORD_OBJECT) != 0) &
                                 static_cast<std::size_t>(words > 2);
  const std::size_t has_size = static_cast<std::size_t>((header & SHMTRACE_RECORD_SIZE) != 0) &
                               static_cast<std::size_t>(words > 2 + has_object);
  const std::size_t at = 2 + has_object + has_size;
  const std::uint64_t object = record[2] & (0 - has_object);
  event.tsc = record[1];
  event.object = object;
  event.size = record[2 + has_object] & (0 - has_size);
  event.tracepoint = &tracepoint;
  event.thread = stream;
  event.owner = static_cast<std::uint32_t>(header >> SHMTRACE_RECORD_OWNER_SHIFT);
  event.kind = tracepoint.kind;
  event.has_object = (object | (header & SHMTRACE_RECORD_ZERO_IS_OBJECT)) != 0;
  event.is_truncated = (header & SHMTRACE_RECORD_TRUNCATED) != 0;
  event.is_selected = true;
  event.payload = payload;
  event.payload_words = static_cast<std::uint16_t>(words - at);
  std::memcpy(payload, record + at, kCopiedAtOnce * 8);
  if (words - at > kCopiedAtOnce) [[unlikely]]
    std::memcpy(payload, record + at, (words - at) * 8);
  return payload + (words - at);
}

[[gnu::always_inline]] inline std::uint64_t* decode(const std::uint64_t* record,
                                                    model::Schema& schema,
                                                    const model::Stream* stream,
                                                    model::Event& event, std::uint64_t* payload) {
  return decode(record, schema.of_record(stream->process, model::record_id(record[0])), stream,
                event, payload);
}

}  // namespace

/// What is left of a batch.
struct Merge::Room {
  model::Event* event;
  const model::Event* last_event;
  std::uint64_t* payload;
  const std::uint64_t* last_payload;

  [[nodiscard]] bool is_left() const noexcept {
    return event < last_event && payload < last_payload;
  }
};

void Merge::open_new_lanes(const Opener& opener) {
  constexpr std::size_t kMostAwake = 32;
  for (std::uint32_t process = 0; process < opened_.size(); ++process) {
    model::Source* source = traces_.sources()[process];
    while (opened_[process] < source->lane_count()) {
      const auto number = static_cast<std::uint32_t>(lanes_.size());
      const auto open = [=, index = opened_[process]++] {
        return opener ? opener(index) : source->open_lane(index);
      };
      SortedLane& lane = lanes_.emplace_back(open, process, number, streams_);
      if (is_live_) continue;
      push(number);
      // Where threads are many, most of them do not live at the same time.
      if (number >= kMostAwake && !lane.settled().empty()) lane.park();
    }
  }
}

void Merge::push(std::uint32_t lane) {
  SortedLane& sorted = lanes_[lane];
  if (is_live_ ? sorted.settled().empty() : !sorted.fill()) return;
  heads_.push_back({sorted.settled().front().key, sorted.rank(), lane});
  std::ranges::push_heap(heads_, std::greater());
}

Merge::Head Merge::pop() {
  std::ranges::pop_heap(heads_, std::greater());
  const Head head = heads_.back();
  heads_.pop_back();
  if (lanes_[head.lane].is_parked()) [[unlikely]]
    lanes_[head.lane].fill();
  meet_new_streams();
  return head;
}

void Merge::meet_new_streams() {
  while (by_index_.size() < streams_.all().size())
    by_index_.push_back(&streams_.all()[by_index_.size()]);
}

void Merge::limit_to(std::uint32_t first, std::uint32_t end) {
  for (std::uint32_t process = 0; process < opened_.size(); ++process) {
    if (process < first || process >= end) opened_[process] = SIZE_MAX;
  }
}

void Merge::start(const Opener& opener) { open_new_lanes(opener); }

void Merge::poll(bool is_last, std::uint64_t long_ago) {
  constexpr std::size_t kBacklogEvents = 1 << 15;
  is_live_ = true;
  open_new_lanes({});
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
  std::uint64_t first = UINT64_MAX;
  for (const SortedLane& lane : lanes_) first = std::min(first, lane.first_tsc());
  return first != UINT64_MAX ? std::optional(first) : std::nullopt;
}

bool Merge::has_waiting_until(std::uint64_t tsc) const noexcept {
  return std::ranges::any_of(lanes_,
                             [&](const SortedLane& lane) { return lane.earliest_tsc() <= tsc; });
}

/// The earliest lane runs on until another's turn.
void Merge::take_one_lane(Room& left, std::uint64_t limit) {
  const Head head = pop();
  if (!heads_.empty()) {
    const Head& other = heads_.front();
    limit = std::min(limit, other.key - (other.rank < head.rank ? 1 : 0));
  }
  SortedLane& lane = lanes_[head.lane];
  const auto items = lane.settled();
  if (items.empty()) return;  // Its file has shrunk since it was parked.
  const std::uint64_t* const words = lane.words();
  const model::Stream* const* const streams = by_index_.data();
  Room room = left;
  const SortedLane::Item* item = items.data();
  const SortedLane::Item* const end =
      item + std::min(std::ssize(items), room.last_event - room.event);
  const std::uint32_t process = streams[item->stream]->process;
  auto by_id = schema_.near_records(process);
  do {
    const std::uint64_t* const record = words + item->offset;
    const std::uint32_t id = model::record_id(record[0]);
    const model::Tracepoint* tracepoint = id < by_id.size() ? by_id[id] : nullptr;
    if (tracepoint == nullptr) [[unlikely]] {
      tracepoint = &schema_.of_record(process, id);
      by_id = schema_.near_records(process);
    }
    room.payload = decode(record, *tracepoint, streams[item->stream], *room.event++, room.payload);
  } while (++item != end && item->key <= limit && room.payload < room.last_payload);
  const auto taken = static_cast<std::size_t>(item - items.data());
  left = room;
  if (schema_.has_scopes()) [[unlikely]] {
    mark_left_scopes({room.event - taken, taken}, lane, schema_, is_live_);
  }
  last_key_ = items[taken - 1].key;
  lane.consume(taken);
  push(head.lane);
}

/// Two busy lanes alternate at random, which would defeat a branch. Returns whether it took any.
bool Merge::take_two_lanes(Room& left, std::uint64_t limit) {
  std::array<Head, 2> pair = {pop(), pop()};
  if (pair[1].rank < pair[0].rank) std::swap(pair[0], pair[1]);
  const std::uint64_t third = heads_.empty() ? UINT64_MAX : heads_.front().key;
  const std::uint64_t beyond = std::min(third, limit + (limit != UINT64_MAX ? 1 : 0));
  const std::array<std::span<const SortedLane::Item>, 2> items = {lanes_[pair[0].lane].settled(),
                                                                  lanes_[pair[1].lane].settled()};
  const std::array<const std::uint64_t*, 2> words = {lanes_[pair[0].lane].words(),
                                                     lanes_[pair[1].lane].words()};
  const model::Stream* const* const streams = by_index_.data();
  const SortedLane::Item* first = items[0].data();
  const SortedLane::Item* second = items[1].data();
  Room room = left;
  // Neither lane can run out within this many.
  room.last_event = room.event + std::min({room.last_event - room.event, std::ssize(items[0]),
                                           std::ssize(items[1])});
  std::uint64_t last_key = last_key_;
  while (room.is_left()) {
    const std::size_t which = second->key < first->key ? 1 : 0;
    const SortedLane::Item& item = *std::array{first, second}[which];
    if (item.key >= beyond) break;
    last_key = item.key;
    first += 1 - which;
    second += which;
    room.payload = decode(words[which] + item.offset, schema_, streams[item.stream], *room.event++,
                          room.payload);
  }
  last_key_ = last_key;
  left.payload = room.payload;
  lanes_[pair[0].lane].consume(static_cast<std::size_t>(first - items[0].data()));
  lanes_[pair[1].lane].consume(static_cast<std::size_t>(second - items[1].data()));
  push(pair[0].lane);
  push(pair[1].lane);
  return std::exchange(left.event, room.event) != room.event;
}

/// A tournament, which unlike the heap has no branch. Returns whether it was worth setting up.
bool Merge::take_many_lanes(Room& left, std::uint64_t limit) {
  constexpr unsigned kSeatBits = 7;
  constexpr std::size_t kSeats = std::size_t{1} << kSeatBits;
  const std::uint64_t base = heads_.front().key;
  // A place in the tree holds a time since `base`, and below it the lane's seat, by rank.
  std::uint64_t span = std::min(limit - base, (UINT64_MAX >> kSeatBits) - 1) + 1;
  playing_.clear();
  std::erase_if(heads_, [&](const Head& head) {
    const bool plays = playing_.size() < kSeats && !lanes_[head.lane].is_parked();
    plays ? playing_.push_back(head) : void(span = std::min(span, head.key - base));
    return plays;
  });
  std::ranges::make_heap(heads_, std::greater());
  std::ranges::sort(playing_, {}, &Head::rank);
  meet_new_streams();

  struct Seat {
    const SortedLane::Item* next;
    const SortedLane::Item* end;
    const std::uint64_t* words;
  };
  std::array<Seat, kSeats> seats;
  std::array<std::uint64_t, 2 * kSeats> tree;
  const std::size_t leaves = std::bit_ceil(playing_.size());
  std::fill_n(&tree[leaves], leaves, UINT64_MAX);
  for (std::size_t seat = 0; seat < playing_.size(); ++seat) {
    const SortedLane& lane = lanes_[playing_[seat].lane];
    const auto items = lane.settled();
    seats[seat] = {items.data(), items.data() + items.size(), lane.words()};
    tree[leaves + seat] = std::min(playing_[seat].key - base, span) << kSeatBits | seat;
  }
  for (std::size_t node = leaves - 1; node > 0; --node)
    tree[node] = std::min(tree[2 * node], tree[2 * node + 1]);

  const model::Stream* const* const streams = by_index_.data();
  Room room = left;
  std::uint64_t last_key = last_key_;
  for (std::uint64_t winner = tree[1]; winner >> kSeatBits < span && room.is_left();) {
    const std::size_t number = winner % kSeats;
    Seat& seat = seats[number];
    const SortedLane::Item& item = *seat.next++;
    const std::uint64_t* const record = seat.words + item.offset;
    __builtin_prefetch(record + 16);
    __builtin_prefetch(seat.next + 8);
    last_key = item.key;
    room.payload = decode(record, schema_, streams[item.stream], *room.event++, room.payload);
    if (seat.next == seat.end) break;
    winner = std::min(seat.next->key - base, span) << kSeatBits | number;
    for (std::size_t node = leaves + number; node > 1; node /= 2) {
      tree[node] = winner;
      winner = std::min(winner, tree[node ^ 1]);
    }
  }
  last_key_ = last_key;
  for (std::size_t seat = 0; seat < playing_.size(); ++seat) {
    SortedLane& lane = lanes_[playing_[seat].lane];
    lane.consume(static_cast<std::size_t>(seats[seat].next - lane.settled().data()));
    push(playing_[seat].lane);
  }
  return static_cast<std::size_t>(room.event - std::exchange(left, room).event) > playing_.size();
}

bool Merge::next(model::Batch& batch, std::uint64_t limit) {
  constexpr std::size_t kMostTied = 256;
  constexpr std::size_t kWordsPerEvent = 8;
  batch.events.resize(batch.most_events + kMostTied);
  batch.payloads.resize(kWordsPerEvent * batch.events.size() +
                        2 * std::size_t{SHMTRACE_RECORD_WORDS_MASK} + SortedLane::kSlackWords);
  Room room{batch.events.data(), batch.events.data() + batch.most_events, batch.payloads.data(),
            batch.payloads.data() + kWordsPerEvent * batch.most_events};
  limit = std::min(limit, horizon_);
  const auto has_next = [&] {
    return !heads_.empty() && heads_.front().key <= limit && room.is_left();
  };
  // Each way suits lanes that alternate more than the one before: one lane, a pair, and many.
  constexpr std::ptrdiff_t kShortestGainfulRun = 8;
  constexpr int kShortRunsForPairs = 3;
  int short_runs = 0;
  bool tries_pairs = !schema_.has_scopes();
  bool tries_many = tries_pairs && heads_.size() <= batch.most_events;
  while (has_next()) {
    const model::Event* before = room.event;
    const auto was_short = [&] { return room.event - before < kShortestGainfulRun; };
    const bool do_lanes_alternate = short_runs >= kShortRunsForPairs && heads_.size() >= 2;
    if (do_lanes_alternate && tries_pairs) {
      if (!take_two_lanes(room, limit)) take_one_lane(room, limit);
      tries_pairs = heads_.size() <= 2 || !was_short();
    } else if (do_lanes_alternate && tries_many) {
      tries_many = take_many_lanes(room, limit);
    } else {
      take_one_lane(room, limit);
      short_runs = was_short() ? short_runs + 1 : 0;
    }
  }
  limit = std::min(limit, last_key_);
  room.last_event += kMostTied;
  room.last_payload = room.payload + kWordsPerEvent * kMostTied;
  while (has_next()) take_one_lane(room, limit);
  batch.events.resize(static_cast<std::size_t>(room.event - batch.events.data()));
  return !batch.events.empty();
}

}  // namespace shmtrace::core
