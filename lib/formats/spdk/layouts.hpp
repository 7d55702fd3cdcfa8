// SPDK's trace file layouts, as data. None has a magic number or a version.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace shmtrace::spdk {

/// One entry of a history. An event whose arguments pass 8 bytes goes on in the slots after it.
struct Slot {
  std::uint64_t tsc;  ///< 0: never written.
  std::uint16_t id;   ///< Tables::tracepoint_count marks a continuation.
  std::uint16_t owner;
  std::uint32_t size;
  std::uint64_t object;
  std::uint64_t arguments;
};
static_assert(sizeof(Slot) == 32);
inline constexpr std::size_t kContinuationOffset = 10;
inline constexpr std::size_t kContinuationBytes = sizeof(Slot) - kContinuationOffset;

/// Byte offsets in a tracepoint's record. 0 stands for a field that the layout lacks.
struct RecordShape {
  std::size_t bytes;
  std::size_t name_bytes;
  std::size_t id;  ///< Then a byte each: owner type, object type, "starts an object".
  std::size_t sole_type;
  std::size_t sole_label;
  std::size_t max_arguments;  ///< Their number is at 29, and their descriptors from 30.
  std::size_t relations;
};

/// Byte offsets in a history's header. Layout H states its number of counters at 32.
struct HistoryShape {
  std::size_t slot_count;
  std::size_t written;
  std::size_t counters;
  std::size_t first_slot;  ///< 0: after the counters.
};

/// Where the tables are in the file. Layout H lists them in sections instead.
struct Tables {
  std::uint64_t rate;
  std::uint64_t thread_names;
  std::uint64_t owner_types;
  std::uint64_t object_types;
  std::uint64_t tracepoints;
  std::uint32_t tracepoint_count;
  std::uint64_t owner_header;  ///< Their number, then the size of a description.
  std::uint64_t lcores;        ///< An offset for each, then where the last history ends.
  std::uint32_t lcore_count;
};

struct Layout {
  char letter;
  std::string_view releases;
  std::uint64_t header_bytes;  ///< 0: sections.
  Tables tables;
  RecordShape record;
  HistoryShape history;
};

inline constexpr RecordShape kEightArguments = {190, 24, 24, 0, 0, 8, 158};
inline constexpr HistoryShape kSixteenGroups = {8, 8208, 16, 8216};

// clang-format off
inline constexpr std::array<Layout, 8> kLayouts = {{
  {'A', "v19.01 to v19.04",  67728, {0,   0,   136,   648,  1160, 1024,      0,  66696,  128}, { 64, 44, 48, 53, 55, 0,   0}, kSixteenGroups},
  {'B', "v19.07 to v21.04",  43152, {0,   0,   136,   648,  1160, 1024,      0,  42120,  128}, { 40, 24, 24, 29, 31, 0,   0}, kSixteenGroups},
  {'C', "v21.07",           114832, {0,   0,   136,   648,  1160, 1024,      0, 113800,  128}, {110, 24, 24,  0,  0, 5,   0}, kSixteenGroups},
  {'D', "v21.10 to v22.05", 147600, {0,   0,   136,   648,  1160, 1024,      0, 146568,  128}, {142, 24, 24,  0,  0, 5, 110}, kSixteenGroups},
  {'E', "v22.09 to v24.01", 196752, {0,   0,   136,   648,  1160, 1024,      0, 195720,  128}, kEightArguments, kSixteenGroups},
  {'F', "v24.05",           220320, {8, 144, 16528, 17040, 17552, 1024, 212112, 212120, 1024}, kEightArguments, kSixteenGroups},
  {'G', "v24.09 to v26.01", 268992, {8, 176, 16560, 17072, 17584, 1280, 260784, 260792, 1024}, kEightArguments, {8, 10256, 16, 10264}},
  {'H', "v26.05 to v26.09-pre",  0, {}, kEightArguments, {24, 40, 48, 0}},
}};
// clang-format on

inline constexpr std::string_view kKnownReleases = "v19.01 to v26.09-pre";

}  // namespace shmtrace::spdk
