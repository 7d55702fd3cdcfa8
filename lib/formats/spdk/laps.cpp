#include "formats/spdk/laps.hpp"

#include <algorithm>

namespace shmtrace::spdk {
namespace {

/// An event may be back-dated, but not so many in a row.
constexpr std::uint64_t kFollowers = 64;

bool ends_a_lap(std::span<const Slot> slots) {
  return slots.size() > kFollowers &&
         std::ranges::all_of(slots.subspan(1, kFollowers), [&](const Slot& later) {
           return later.tsc != 0 && later.tsc < slots[0].tsc;
         });
}

class Surveyor {
 public:
  Surveyor(const File& file, const History& history, const Decoder& decoder)
      : file_(file), history_(history), decoder_(decoder) {}

  /// `slots` starts with slot `number`, and has its followers.
  void take(std::uint64_t number, std::span<const Slot> slots) {
    const Slot& slot = slots[0];
    if (decoder_.is_head(slot)) {
      ++survey_.events;
      if (!survey_.holes.empty() && survey_.holes.back().until == 0) [[unlikely]] {
        survey_.holes.back().until = slot.tsc;
      }
    } else if (slot.tsc != 0 && slot.tsc != previous_tsc_) [[unlikely]] {
      add({number, number + 1, previous_tsc_});  // A continuation without its head.
    }
    previous_tsc_ = slot.tsc;
    if (slots.size() > 1 && slots[1].tsc < slot.tsc && ends_a_lap(slots)) [[unlikely]] {
      drop_lap(number + 1, slots[1].tsc);
    }
  }

  [[nodiscard]] Survey result() && { return std::move(survey_); }

 private:
  void add(const Hole& hole) {
    if (survey_.holes.empty() || survey_.holes.back().until != 0) {
      survey_.holes.push_back(hole);
    } else {
      survey_.holes.back().end_slot = hole.end_slot;
    }
  }

  /// Drops the slots before `end` that are not earlier than `tsc`.
  void drop_lap(std::uint64_t end, std::uint64_t tsc) {
    Hole lap{end, end};
    std::vector<Hole>& holes = survey_.holes;
    Slots before;
    while (lap.first_slot > 0) {
      if (!holes.empty() && holes.back().end_slot == lap.first_slot) {
        lap = {holes.back().first_slot, end, holes.back().from};
        holes.pop_back();
        before.clear();
        continue;
      }
      if (before.empty()) {
        const std::uint64_t count = std::min(kFollowers, lap.first_slot);
        read_slots(file_, history_, lap.first_slot - count, count, before);
      }
      lap.from = before.back().tsc;
      if (lap.from < tsc) break;
      survey_.events -= decoder_.is_head(before.back()) ? 1 : 0;
      before.pop_back();
      --lap.first_slot;
    }
    if (lap.first_slot == 0) lap.from = 0;
    holes.push_back(lap);
  }

  const File& file_;
  const History& history_;
  const Decoder& decoder_;
  Survey survey_;
  std::uint64_t previous_tsc_ = 0;
};

}  // namespace

Survey survey_laps(const File& file, const History& history, std::uint64_t count,
                   const Decoder& decoder) {
  Surveyor surveyor(file, history, decoder);
  Slots slots;
  for (std::uint64_t done = 0; done < count; done += kSlotsPerRead) {
    slots.clear();
    read_slots(file, history, done, std::min(kSlotsPerRead + kFollowers, count - done), slots);
    for (std::size_t i = 0; i < std::min(kSlotsPerRead, slots.size()); ++i) {
      surveyor.take(done + i, std::span(slots).subspan(i));
    }
  }
  return std::move(surveyor).result();
}

}  // namespace shmtrace::spdk
