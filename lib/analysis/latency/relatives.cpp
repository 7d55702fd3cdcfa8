#include "analysis/latency/relatives.hpp"

namespace shmtrace::analysis {

void Relatives::inherit(Member& member) const noexcept {
  if (member.above == Grouping::kNoValue && has_parent(member)) {
    member.above = members_[member.parent_slot].for_children();
  }
}

void Relatives::take(const core::Reader& reader, const model::Batch& batch, Grouping& grouping) {
  members_.resize(reader.tracker().slots());
  for (const model::Event& event : batch.events) {
    if (event.life == nullptr || event.link == model::Link::cut) continue;
    const model::Life& life = *event.life;
    Member& member = members_[life.slot];
    if (event.link == model::Link::begins || event.link == model::Link::no_begin) {
      member = {life.id, life.parent, life.parent ? life.parent_life->slot : 0};
    }
    inherit(member);  // The parent may name the value after its child has begun.
    if (member.own != Grouping::kNoValue) continue;
    member.own = grouping.group_of(event);
    for (const Member* child = &member; member.own != Grouping::kNoValue && has_parent(*child);) {
      Member& parent = members_[child->parent_slot];
      if (parent.below != Grouping::kNoValue) break;
      parent.below = member.own;
      child = &parent;
    }
  }
}

std::uint32_t Relatives::group_of(const model::Life& life) const noexcept {
  const Member& member = members_[life.slot];
  if (member.own != Grouping::kNoValue) return member.own;
  return member.below != Grouping::kNoValue ? member.below : member.above;
}

}  // namespace shmtrace::analysis
