#include "model/owners.hpp"

#include <shmtrace/abi/segment.hpp>

#include <algorithm>
#include <bitset>
#include <vector>

#include "model/owner_archive.hpp"

namespace shmtrace::model {
namespace {

constexpr std::size_t kRecentOwners = abi::kOwnerSlots;

}  // namespace

void Owners::add(Owner owner) {
  const auto [found, is_new] = table_.try_emplace({owner.handle, owner.since});
  Entry& entry = found->second;
  if (!is_new && entry.owner == owner) return;
  by_version_.erase(entry.version);
  entry = {std::move(owner), ++version_};
  by_version_.emplace(version_, found->first);
  if (table_.size() < 4 * kRecentOwners) return;

  const Table old = take_old();
  std::vector<const Owner*> sorted;
  std::uint64_t newest = 0;
  for (const auto& [key, each] : old) {
    sorted.push_back(&each.owner);
    newest = std::max(newest, each.version);
  }
  if (!archive_) archive_ = std::make_shared<OwnerArchive>();
  archive_->add(sorted, newest);
}

OwnerAround Owners::around(std::uint32_t handle, std::uint64_t tsc) const {
  OwnerAround result;
  const auto after = table_.upper_bound({handle, tsc});
  if (after != table_.end() && after->first.first == handle)
    result.before_next = after->first.second - 1;
  if (after != table_.begin() && std::prev(after)->first.first == handle)
    result.latest = std::prev(after)->second.owner;
  if (archive_) archive_->complete(result, handle, tsc);
  return result;
}

std::optional<Owner> Owners::find(std::uint32_t handle, std::uint64_t tsc) const {
  std::optional<Owner> latest = around(handle, tsc).latest;
  if (latest && tsc > latest->until) latest.reset();
  return latest;
}

std::pair<std::uint64_t, std::uint64_t> Owners::steady_range(std::uint32_t handle,
                                                             std::uint64_t tsc) const {
  const auto [owner, last] = around(handle, tsc);
  if (!owner) return {0, last};
  if (tsc > owner->until) return {std::max(owner->since, owner->until + 1), last};
  return {owner->since, std::min(owner->until, last)};
}

void Owners::for_each_since(std::uint64_t version, const OwnerVisitor& visit) const {
  if (archive_) archive_->for_each_since(version, visit);
  for (auto change = by_version_.upper_bound(version); change != by_version_.end(); ++change) {
    visit(table_.at(change->second).owner);
  }
}

Owners::Table Owners::take_old() {
  Table old;
  std::bitset<abi::kOwnerSlots> has_newer;
  std::size_t age = 0;
  for (auto change = by_version_.end(); change != by_version_.begin(); ++age) {
    const Key key = (--change)->second;
    const std::uint32_t slot = abi::owner_slot(key.first);
    if (has_newer[slot] && age >= kRecentOwners) {
      old.insert(table_.extract(key));
      change = by_version_.erase(change);
    }
    has_newer.set(slot);
  }
  return old;
}

void Owners::forget_old() {
  if (table_.size() < 3 * kRecentOwners && !archive_) return;
  take_old();
  archive_.reset();
  ++version_;
}

}  // namespace shmtrace::model
