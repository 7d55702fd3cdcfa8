#include "read/core/family.hpp"

#include "read/core/reader.hpp"

namespace shmtrace::core {

bool Family::includes(const model::Event& event, const model::Schema& schema) {
  if (!event.id) return false;
  if (event.link == model::Link::begins &&
      (key_.names(event.id, event.tsc, schema) || descendants_.contains(event.parent.bits()) ||
       awaited_.contains(event.id.bits()))) {
    descendants_.insert(event.id.bits());
  }
  return includes(event.id);
}

FamilySearch::FamilySearch(const ObjectKey& key, const model::Schema& schema)
    : family_(key),
      awaited_([key, &schema, roots = std::size_t{0}](const model::Event& begin) mutable {
        return key.names(begin.id, begin.tsc, schema) ? std::optional(roots++) : std::nullopt;
      }) {}

FamilySearch::Lineage FamilySearch::extend(Lineage above, model::ObjectId id) {
  if (above && above->depth == 2 * kSureAncestors) {
    std::vector<model::ObjectId> nearest;
    for (; nearest.size() < kSureAncestors; above = above->parent) nearest.push_back(above->id);
    above = std::make_shared<Ancestor>(Ancestor{nearest.back(), nullptr, 1, true});
    for (auto each = nearest.rbegin() + 1; each != nearest.rend(); ++each)
      above = extend(above, *each);
  }
  return std::make_shared<Ancestor>(
      Ancestor{id, above, above ? above->depth + 1 : 1, above && above->lacks_ancestors});
}

void FamilySearch::take(const Reader& reader, const model::Batch& batch) {
  if (reader.schema().has_waits()) awaited_.take(batch);
  kin_.resize(reader.tracker().slots());
  for (const model::Event& event : batch.events) {
    if (event.link != model::Link::begins) continue;
    Kin& kin = kin_[event.life->slot] = {};
    if (event.parent) {
      Kin& parent = kin_[event.life->parent_life->slot];
      if (!parent.own) parent.own = extend(parent.above, event.parent);
      kin.above = parent.own;
    }
    if (!family_.key_.names(event.id, event.tsc, reader.schema())) continue;
    family_.first_tsc_ = std::min({family_.first_tsc_, event.life->family_begin_tsc, event.tsc});
    family_.begin_tsc_ = std::max(family_.begin_tsc_, event.tsc);
    lacks_ancestors_ = lacks_ancestors_ || (kin.above && kin.above->lacks_ancestors);
    for (const Ancestor* each = kin.above.get(); each != nullptr; each = each->parent.get()) {
      family_.ancestors_.insert(each->id.bits());
    }
  }
}

Family FamilySearch::finish(const Reader& reader) && {
  const ObjectKey& key = family_.key_;
  if (!has_found()) {
    throw Error(reader.info().path + " has no object " + key.text() +
                (key.is_handle
                     ? "; its begin may have been overwritten"
                     : "; ids change when a ring wraps, so take a snapshot or use a handle"));
  }
  if (lacks_ancestors_) {
    reader.source().problems().warn(key.text() +
                                    " has more ancestors than are followed; only the nearest " +
                                    std::to_string(kSureAncestors) + " or so are selected");
  }
  for (const Awaited& awaited : awaited_.found()) family_.awaited_.insert(awaited.id.bits());
  return std::move(family_);
}

}  // namespace shmtrace::core
