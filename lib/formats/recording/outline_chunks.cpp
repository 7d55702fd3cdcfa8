#include "formats/recording/outline_chunks.hpp"

#include <algorithm>
#include <utility>

#include "formats/recording/format.hpp"
#include "formats/recording/planes.hpp"

namespace shmtrace::recording {

void OutlineWriter::add_chunk(std::uint32_t lane, const model::Stretch& chunk,
                              std::span<const model::BeginCount> objects) {
  constexpr std::uint32_t kEnoughEvents = 40'000;
  constexpr std::uint32_t kEnoughChunks = 256;  // Of a quiet lane, which has four a second.
  model::Stretch& stretch = lanes_[lane].stretch;
  stretch.earliest_tsc = std::min(stretch.earliest_tsc, chunk.earliest_tsc);
  stretch.latest_tsc = std::max(stretch.latest_tsc, chunk.latest_tsc);
  stretch.events += chunk.events;
  stretch.has_bookkeeping |= chunk.has_bookkeeping;
  for (const auto& [id, count] : objects) lanes_[lane].objects[id] += count;
  if (++stretch.reads == kEnoughChunks || stretch.events >= kEnoughEvents) end_stretch(lane);
}

void OutlineWriter::end_stretch(std::uint32_t lane) {
  const auto [stretch, objects] = std::exchange(lanes_[lane], {});
  if (stretch.reads == 0) return;
  ended_.number(lane).number(2 * std::uint64_t{stretch.reads} + (stretch.has_bookkeeping ? 1 : 0));
  ended_.number(stretch.events);
  ended_.number(zigzag(stretch.earliest_tsc - std::exchange(previous_tsc_, stretch.earliest_tsc)));
  ended_.number(stretch.latest_tsc - stretch.earliest_tsc).number(objects.size());
  std::uint32_t previous_id = 0;
  for (const auto& [id, count] : objects)
    ended_.number(id - std::exchange(previous_id, id)).number(count);
}

void OutlineWriter::end_all_stretches() {
  for (const auto& [lane, open] : lanes_) end_stretch(lane);
}

std::string OutlineWriter::take() {
  previous_tsc_ = 0;
  return std::exchange(ended_, {}).bytes();
}

void read_outline_chunk(std::string_view payload, std::uint32_t process,
                        const std::vector<bool>& is_begin, model::Outline& outline) {
  std::uint64_t earliest_tsc = 0;
  for (ByteReader in(payload); !in.at_end();) {
    const std::uint64_t index = in.number();
    const bool is_own = index / kMaxLanes == process;
    if (is_own && index % kMaxLanes >= outline.size())
      throw Error("it names a lane that has no chunks");
    model::LaneOutline of_another;
    model::LaneOutline& lane = is_own ? outline[index % kMaxLanes] : of_another;
    model::Stretch stretch;
    const std::uint32_t reads_and_flag = in.number32();
    stretch.reads = reads_and_flag / 2;
    stretch.has_bookkeeping = reads_and_flag % 2 != 0;
    stretch.events = in.number32();
    stretch.earliest_tsc = earliest_tsc += unzigzag(in.number());
    stretch.latest_tsc = earliest_tsc + in.number();
    if (stretch.reads == 0) throw Error("a stretch has no chunks");
    std::uint32_t id = 0;
    for (std::uint64_t left = in.number(); left > 0; --left) {
      id += static_cast<std::uint32_t>(in.number(UINT16_MAX - id));
      const auto count = static_cast<std::uint32_t>(in.number(stretch.events));
      if (id < is_begin.size() && is_begin[id]) lane.begins.push_back({id, count});
    }
    stretch.begins_end = static_cast<std::uint32_t>(lane.begins.size());
    lane.stretches.push_back(stretch);
  }
}

}  // namespace shmtrace::recording
