#include "read/core/connections.hpp"

#include <algorithm>
#include <tuple>

namespace shmtrace::core {
namespace {

/// A command's queue, address and slot.
using CommandPlace = std::tuple<std::uint32_t, std::uint64_t, std::uint64_t>;
struct PlaceUse {
  std::uint64_t first_tsc = UINT64_MAX;
  std::vector<std::uint64_t> connects;
};

/// The commonest step in address from one slot to the next.
std::uint64_t find_stride(const std::map<CommandPlace, PlaceUse>& places) {
  std::map<std::uint64_t, std::size_t> counts = {{0, 0}};
  const CommandPlace* before = nullptr;
  for (const auto& [place, use] : places) {
    const auto& [queue, address, slot] = place;
    if (before != nullptr && std::get<0>(*before) == queue && std::get<2>(*before) + 1 == slot)
      ++counts[address - std::get<1>(*before)];
    before = &place;
  }
  return std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
}

}  // namespace

Connections::Connections(model::Source& source) {
  const model::WireRules& wire = *source.info().rules->wire;
  const auto& tracepoints = source.info().tracepoints;
  const auto submit = std::ranges::find(tracepoints, wire.submit, &catalog::Description::name);
  if (submit == tracepoints.end()) return;
  model::Tracepoint described;
  static_cast<catalog::Description&>(described) = *submit;
  const auto slot = described.number_named(wire.slot);
  const auto opcode = described.number_named(wire.opcode);
  if (!slot || !opcode) return;
  record_id_ = submit->id;
  slot_argument_ = *slot;

  std::map<CommandPlace, PlaceUse> places;
  const auto take = [&](model::Record record) {
    if (model::record_id(record[0]) != record_id_) return;
    const std::size_t first = (record[0] & SHMTRACE_RECORD_SIZE) != 0 ? 4 : 3;
    if (first + std::max(*slot, *opcode) >= record.size()) return;
    const auto queue = static_cast<std::uint32_t>(record[0] >> SHMTRACE_RECORD_OWNER_SHIFT);
    PlaceUse& use = places[{queue, record[2], record[first + *slot]}];
    use.first_tsc = std::min(use.first_tsc, record[1]);
    if (queue != 0 && record[first + *opcode] == wire.connect_opcode)
      use.connects.push_back(record[1]);
  };
  model::Words words;
  for (std::size_t index = 0; index < source.lane_count(); ++index) {
    for (const auto lane = source.open_lane(index); lane->read(words); words.clear())
      model::for_each_record(words, take);
  }

  stride_ = find_stride(places);
  for (const auto& [place, use] : places) {
    const auto& [queue, address, number] = place;
    std::vector<Start>& starts = starts_[{queue, address - number * stride_}];
    if (starts.empty()) starts.push_back({UINT64_MAX});
    starts[0].tsc = std::min(starts[0].tsc, use.first_tsc);
    for (const std::uint64_t tsc : use.connects) starts.push_back({tsc});
  }
  std::vector<Start*> all;
  for (auto& [array, starts] : starts_) {
    std::ranges::sort(starts, {}, &Start::tsc);
    const auto is_same = [](const Start& a, const Start& b) { return a.tsc == b.tsc; };
    starts.erase(std::unique(starts.begin(), starts.end(), is_same), starts.end());
    for (Start& start : starts) all.push_back(&start);
  }
  std::ranges::stable_sort(all, {}, &Start::tsc);
  for (std::uint32_t number = 0; number < all.size(); ++number) all[number]->number = number;
}

std::optional<std::uint32_t> Connections::of(const model::Event& event) const {
  if (event.tracepoint->id != record_id_ || !event.has_arguments()) return std::nullopt;
  const auto found =
      starts_.find({event.owner, event.object - event.number(slot_argument_) * stride_});
  if (found == starts_.end()) return std::nullopt;
  const auto after = std::ranges::upper_bound(found->second, event.tsc, {}, &Start::tsc);
  if (after == found->second.begin()) return std::nullopt;
  return std::prev(after)->number;
}

}  // namespace shmtrace::core
