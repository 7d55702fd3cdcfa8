// The part of the tracker for objects that a format's rules begin, adopt or abandon.
#include "read/core/tracker.hpp"

namespace shmtrace::core {

[[gnu::noinline]] const Tracker::Entry* Tracker::find_parent_by_context(const model::Event& event) {
  const std::uint64_t context = event.number(event.tracepoint->context_argument.value_or(0));
  const Entry* parent = nullptr;
  for (std::size_t type = 0; type < types_.size(); ++type) {
    if (schema_.process_of(static_cast<std::uint16_t>(type)) != event.tracepoint->process) continue;
    const Entry* entry = types_[type].addresses.find(context);
    if (entry == nullptr || !can_be_parent(*entry)) continue;
    // Where several layers use one address, the innermost is the one that began last.
    if (parent == nullptr || entry->begin_tsc >= parent->begin_tsc) parent = entry;
  }
  if (parent != nullptr || cold_since_ == 0) return parent;
  for (OfType& type : types_) note_lookup(event, type, context);
  return nullptr;
}

[[gnu::noinline]] void Tracker::begin_by_rules(model::Event& event, const Entry* parent) {
  constexpr std::uint64_t kIdMask = (std::uint64_t{1} << 48) - 1;
  const model::Tracepoint& tracepoint = *event.tracepoint;
  if (parent == nullptr && tracepoint.context_argument) parent = find_parent_by_context(event);
  if (parent == nullptr && tracepoint.is_in_split) {
    parent = static_cast<const Entry*>(splits_.parent_of(event));
    if (parent != nullptr && !can_be_parent(*parent)) parent = nullptr;
  }
  if (tracepoint.rules->objects_are_ids)
    types_[tracepoint.type].next_number = event.object & kIdMask;
  begin(event, types_[tracepoint.type], parent);
  if (tracepoint.is_in_split) splits_.note(event);
  event.life->is_parked =
      tracepoint.listening_argument && event.owner == 0 &&
      event.number(*tracepoint.listening_argument) == tracepoint.rules->listening.value;
}

/// For an object at a Rules::freeing_end.
[[gnu::noinline]] bool Tracker::was_abandoned(const Entry& entry, const model::Tracepoint& before) {
  bool& holds_any = types_[entry.type()].has_done_work;
  holds_any = holds_any || entry.has_done_work;
  if (before.parks || entry.has_done_work) return before.parks;
  return holds_any || (holds_work && holds_work(entry.first->process));
}

}  // namespace shmtrace::core
