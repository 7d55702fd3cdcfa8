#include "formats/segment/owner_table.hpp"

#include "base/clock.hpp"
#include "base/strings.hpp"
#include "formats/segment/used_entries.hpp"

namespace shmtrace::segment {
namespace {

abi::Progress progress_of(const File& file) {
  abi::Progress progress{};
  file.read_at(offsetof(abi::Header, progress), &progress, sizeof progress);
  return progress;
}

}  // namespace

void OwnerTable::read(const File& file, const abi::Identity& identity, bool is_live,
                      model::TraceInfo& info) {
  const std::uint64_t before_tsc = read_clock(identity.clock);
  const abi::Progress before = progress_of(file);
  const std::uint64_t checked_tsc = std::exchange(checked_tsc_, before_tsc);
  const std::uint64_t changes = std::exchange(changes_, before.owner_changes);
  const bool is_following = std::exchange(has_read_, true);
  if (is_following && changes == changes_) return;

  const std::uint32_t most = identity.max_owners;
  const auto entries =
      read_used_entries<abi::OwnerEntry>(file, abi::owners_offset(identity), before.owners,
                                         is_live ? std::min(before.owners, most) : most);
  const std::uint64_t after_tsc = read_clock(identity.clock);
  // A change is counted just after it is made, so one more may be under way.
  const bool may_have_lapped =
      progress_of(file).owner_changes + 1 - changes >= abi::kOwnerGenerations;

  slots_.resize(std::max(slots_.size(), entries.size()));
  bool has_missed = false;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const abi::OwnerEntry& entry = entries[index];
    Slot& slot = slots_[index];
    // One that is caught half written is read again, since its change is counted after it.
    if (entry.checksum == slot.checksum || entry.checksum != abi::checksum_of(entry)) continue;
    const bool has_wrapped = entry.since != 0;
    const std::uint32_t next = slot.handle == 0 ? 0 : abi::owner_generation(slot.handle) + 1;
    has_missed |= abi::owner_generation(entry.handle) != next % abi::kOwnerGenerations ||
                  (has_wrapped && may_have_lapped);
    if (auto gone = slot.handle != 0 ? info.owners.find(slot.handle, slot.since) : std::nullopt) {
      gone->until = !may_have_lapped ? after_tsc : has_wrapped ? checked_tsc : before_tsc;
      info.owners.add(std::move(*gone));
    }
    slot = {entry.checksum, entry.since, entry.handle};
    info.owners.add(
        {entry.handle, entry.since, UINT64_MAX, std::string(field_text(entry.description))});
  }
  if (is_following && has_missed) {
    info.add_note(
        "some owners came and went between two looks at the segment, so their events show an id "
        "and no description; raise the application's max_owners");
  }
}

}  // namespace shmtrace::segment
