#include "formats/recording/rows.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace shmtrace::recording {

std::uint16_t Rows::find_shape(std::uint32_t header) {
  Recent& recent = recent_[place_of(header)];
  if (recent.header == header) return static_cast<std::uint16_t>(recent.index);
  const auto [found, is_new] = index_of_.try_emplace(header, static_cast<std::uint16_t>(used_));
  if (is_new) {
    if (used_ == shapes_.size()) shapes_.emplace_back();
    Shape& shape = shapes_[used_++];
    shape.header = header;
    shape.stride = static_cast<std::uint32_t>(row_words(abi::record_words(header)));
    shape.next = shape.buffer.data();
  }
  if (model::is_event(header)) recent = {header, found->second};
  return found->second;
}

void Rows::add_one(std::uint16_t index, const std::uint64_t* record) {
  Shape& shape = shapes_[index];
  const auto used = static_cast<std::size_t>(shape.next - shape.rows());
  const std::size_t room = shape.stride + kShortRecordWords;
  if (used + room > shape.buffer.size()) {
    allocated_words_ -= shape.buffer.size();
    shape.buffer.resize(2 * (used + room));
    allocated_words_ += shape.buffer.size();
  }
  std::uint64_t* const row = &shape.buffer[used];
  row[shape.stride - 1] = 0;
  std::memcpy(row, record, abi::record_words(shape.header) * sizeof *record);
  row[kTimeWord] = zigzag(record[kTimeWord] - std::exchange(last_tsc_, record[kTimeWord]));
  shape.next = row + shape.stride;
  shape.last_start = shape.rows() + shape.buffer.size() - room;
  order_[records_++] = index;
}

/// Takes events that start before `end`, for as long as their shape is at hand and has room. It
/// copies words past each one's end, so it leaves those that are too close to `readable_end`.
void Rows::add_common(const std::uint64_t*& at, const std::uint64_t* end,
                      const std::uint64_t* readable_end, model::Run& run) {
  // There is room to copy a short record, and to look at the header after it.
  if (readable_end - at <= static_cast<std::ptrdiff_t>(kShortRecordWords)) return;
  end = std::min(end, readable_end - kShortRecordWords);
  // In locals, since a store to a row might otherwise be one to any of these.
  const std::uint64_t* record = at;
  Shape* const shapes = shapes_.data();
  std::uint16_t* const order_start = order_.data() + records_;
  std::uint16_t* order = order_start;
  std::uint64_t last = last_tsc_;
  std::uint64_t earliest = run.earliest_tsc;
  std::uint64_t latest = run.latest_tsc;
  auto header = static_cast<std::uint32_t>(record[0]);
  Recent recent = recent_[place_of(header)];
  while (record < end && recent.header == header) {
    const std::uint32_t index = recent.index;
    Shape& shape = shapes[index];
    std::uint64_t* const row = shape.next;
    if (row > shape.last_start) break;
    const std::size_t words = abi::record_words(header);
    if (words > kShortRecordWords) [[unlikely]] {
      if (words + kShortRecordWords > static_cast<std::size_t>(readable_end - record)) break;
      for (std::size_t word = kShortRecordWords; word < words; word += kShortRecordWords) {
        std::memcpy(row + word, record + word, kShortRecordWords * sizeof *row);
        asm("");  // Keeps the compiler from making this a call.
      }
    }
    // The next lookup goes before these stores. Many hosts let no load pass a store whose address
    // is still unknown, and each record would then wait for the whole of the one before.
    header = static_cast<std::uint32_t>(record[words]);
    recent = recent_[place_of(header)];
    const std::uint64_t tsc = record[kTimeWord];
    shape.next = row + shape.stride;
    std::memcpy(row, record, kShortRecordWords * sizeof *row);
    row[kTimeWord] = zigzag(tsc - last);
    last = tsc;
    earliest = std::min(earliest, tsc);
    latest = std::max(latest, tsc);
    *order++ = static_cast<std::uint16_t>(index);
    record += words;
  }
  at = record;
  records_ += static_cast<std::size_t>(order - order_start);
  last_tsc_ = last;
  run.earliest_tsc = earliest;
  run.latest_tsc = latest;
}

model::Run Rows::add(model::Record records, std::size_t enough_words) {
  const std::size_t wanted = std::min(enough_words, records.size());
  if (order_.size() <= records_ + wanted / 2) order_.resize(2 * records_ + wanted / 2 + 1);
  const std::uint64_t* at = records.data();
  model::Run run;
  if (!model::is_event(*at)) {
    add_one(find_shape(static_cast<std::uint32_t>(*at)), at);
    run.records = records.first(abi::record_words(*at));
  } else {
    const std::uint64_t* const end = at + wanted;
    const std::size_t records_before = records_;
    do {
      add_one(find_shape(static_cast<std::uint32_t>(*at)), at);
      run.earliest_tsc = std::min(run.earliest_tsc, last_tsc_);
      run.latest_tsc = std::max(run.latest_tsc, last_tsc_);
      at += abi::record_words(*at);
      add_common(at, end, records.data() + records.size(), run);
    } while (at < end && model::is_event(*at));
    run.records = {records.data(), at};
    run.events = records_ - records_before;
    run.last_tsc = last_tsc_;
  }
  words_ += run.records.size();
  return run;
}

void Rows::clear() {
  for (const Shape& shape : shapes()) recent_[place_of(shape.header)] = {};
  index_of_.clear();
  // Each buffer grows to the largest shape that it ever held.
  if (allocated_words_ > 4 * kMaxChunkWords) {
    shapes_.clear();
    allocated_words_ = 0;
  }
  used_ = records_ = words_ = last_tsc_ = 0;
}

}  // namespace shmtrace::recording
