#include "formats/spdk/geometry.hpp"

#include <algorithm>

#include "model/trace_info.hpp"

namespace shmtrace::spdk {
namespace {

constexpr std::size_t kThreadNameBytes = 16;
constexpr std::uint32_t kOwnerHeadBytes = 9;
constexpr std::uint64_t kMaxSlots = std::uint64_t{1} << 40;
/// Ours are numbered above SPDK's, and must stay below the kernel's.
constexpr std::uint32_t kMaxTracepoints = 0x4000;

std::vector<std::uint64_t> read_offsets(const File& file, const Tables& tables) {
  std::vector<std::uint64_t> offsets(tables.lcore_count);
  file.read_at(tables.lcores, offsets.data(), offsets.size() * sizeof offsets[0]);
  return offsets;
}

/// Nothing if the header is not all in the file.
std::optional<History> read_history(const File& file, const Geometry& geometry, std::uint32_t lcore,
                                    std::uint64_t offset) {
  const HistoryShape& shape = geometry.layout->history;
  if (offset > file.size() || file.size() - offset < shape.counters) return std::nullopt;
  History history;
  history.lcore = lcore;
  history.slot_count = std::min(load<std::uint64_t>(file, offset + shape.slot_count), kMaxSlots);
  history.written_at = offset + shape.written;
  history.counters_at = offset + shape.counters;
  if (shape.first_slot != 0) {
    history.counter_count = geometry.tables.tracepoint_count;
    history.slots_at = offset + shape.first_slot;
  } else {
    history.counter_count =
        std::min<std::uint64_t>(load<std::uint64_t>(file, offset + 32), UINT16_MAX);
    history.slots_at = history.counters_at + 8 * history.counter_count;
    history.name = until_nul(file.read_string(offset + 4, kThreadNameBytes));
  }
  if (geometry.tables.thread_names != 0) {
    history.name = until_nul(file.read_string(
        geometry.tables.thread_names + lcore * kThreadNameBytes, kThreadNameBytes));
  }
  return history;
}

void find_owners(const File& file, Geometry& geometry, std::uint64_t records_at) {
  geometry.owners_at = records_at;
  geometry.owner_count = load<std::uint16_t>(file, geometry.tables.owner_header);
  geometry.owner_bytes =
      kOwnerHeadBytes + load<std::uint16_t>(file, geometry.tables.owner_header + 2);
}

std::optional<Geometry> match_fixed(const File& file, const Layout& layout) {
  if (file.size() < layout.header_bytes) return std::nullopt;
  Geometry geometry;
  geometry.layout = &layout;
  geometry.tables = layout.tables;
  geometry.tsc_rate = load<std::uint64_t>(file, layout.tables.rate);
  const std::vector<std::uint64_t> offsets = read_offsets(file, layout.tables);
  const auto stated_end = load<std::uint64_t>(file, layout.tables.lcores + 8 * offsets.size());
  std::uint64_t end = layout.header_bytes;
  for (std::uint32_t lcore = 0; lcore < offsets.size() && !geometry.is_cut; ++lcore) {
    if (offsets[lcore] == 0) continue;
    if (offsets[lcore] != end) return std::nullopt;
    const auto history = read_history(file, geometry, lcore, end);
    geometry.is_cut = !history;
    if (history) end = geometry.histories.emplace_back(*history).end();
  }
  if (geometry.is_cut ? stated_end <= end : stated_end != end || geometry.histories.empty()) {
    return std::nullopt;
  }
  end = stated_end;
  if (layout.tables.owner_header != 0) {
    find_owners(file, geometry, end);
    end += std::uint64_t{geometry.owner_count} * geometry.owner_bytes;
    if (end != load<std::uint64_t>(file, 0)) return std::nullopt;
  }
  geometry.is_cut = end > file.size();
  return geometry;
}

std::optional<Geometry> match_sections(const File& file, const Layout& layout) {
  enum Section { kMain, kOwners, kMasks, kOwnerTypes, kObjectTypes, kTracepoints, kLcores, kCount };
  constexpr std::uint64_t kArray = 128;
  const auto count = load<std::uint64_t>(file, 8);  // A u16 and six zero bytes.
  const auto at = load<std::array<std::uint64_t, kCount>>(file, 16);
  if (count < kCount || count > 64 || at[kMain] != 16 + 8 * count ||
      std::ranges::any_of(at, [&](std::uint64_t offset) { return offset >= file.size(); }) ||
      at[kTracepoints] == 0 || at[kLcores] == 0) {
    return std::nullopt;
  }
  Geometry geometry;
  geometry.layout = &layout;
  const auto array_of = [&](Section section) {
    return at[section] != 0 ? at[section] + kArray : 0;
  };
  geometry.tables = {at[kMain],
                     0,
                     array_of(kOwnerTypes),
                     array_of(kObjectTypes),
                     array_of(kTracepoints),
                     load<std::uint16_t>(file, at[kTracepoints]),
                     at[kOwners],
                     array_of(kLcores),
                     load<std::uint16_t>(file, at[kLcores])};
  if (geometry.tables.tracepoint_count > kMaxTracepoints ||
      geometry.tables.lcore_count > abi::kMaxLcores) {
    return std::nullopt;
  }
  geometry.tsc_rate = load<std::uint64_t>(file, at[kMain]);
  geometry.clear_tsc = load<std::uint64_t>(file, at[kMain] + 8);
  if (at[kOwners] != 0) find_owners(file, geometry, array_of(kOwners));

  const std::vector<std::uint64_t> offsets = read_offsets(file, geometry.tables);
  std::uint64_t end = 0;
  std::uint64_t missing = 0;
  for (std::uint32_t lcore = 0; lcore < offsets.size(); ++lcore) {
    if (offsets[lcore] == 0) continue;
    if (offsets[lcore] < end + missing) return std::nullopt;
    const auto history = read_history(file, geometry, lcore, offsets[lcore] - missing);
    if (!history) break;
    end = geometry.histories.emplace_back(*history).end();
    if (history->counter_count == 0 && history->slot_count == 0 &&
        file.size() < load<std::uint64_t>(file, 0)) {
      missing += std::uint64_t{8} * geometry.tables.tracepoint_count;
    }
  }
  geometry.is_repaired = missing != 0;
  geometry.is_cut = std::max(end + missing, load<std::uint64_t>(file, 0)) > file.size() + missing;
  return geometry;
}

}  // namespace

std::optional<Geometry> recognise(const File& file) {
  std::optional<Geometry> found;
  for (const Layout& layout : kLayouts) {
    auto geometry =
        layout.header_bytes != 0 ? match_fixed(file, layout) : match_sections(file, layout);
    if (!geometry) continue;
    if (found) return std::nullopt;
    found = std::move(geometry);
  }
  if (found && (found->tsc_rate == 0 || found->tsc_rate > model::kMaxRate)) {
    throw Error(file.name() + " is an SPDK trace with a clock rate of " +
                std::to_string(found->tsc_rate) + " Hz, so its times mean nothing");
  }
  return found;
}

}  // namespace shmtrace::spdk
