// The part of the tracker for traces that have scopes or waits. Others never come here.
#include <algorithm>

#include "read/core/tracker.hpp"

namespace shmtrace::core {

void Tracker::begin_scope(model::Event& event) {
  const model::Tracepoint& tracepoint = *event.tracepoint;
  const auto* parent = static_cast<const Entry*>(scopes_.around(event));
  if (!tracepoint.parents.empty()) {
    parent = event.has_arguments() ? find_related(event) : nullptr;
  } else if (parent != nullptr && !can_be_parent(*parent)) {
    parent = nullptr;
  }
  gaps_.meet(tracepoint.type, *event.thread);
  OfType& type = types_[tracepoint.type];
  type.next_number = scopes_.take_number(tracepoint.process);
  begin(event, type, parent);
  scopes_.begin(event);
}

void Tracker::note_awaited(const model::Life& waiter, const model::Life& awaited,
                           std::uint64_t since, const model::Event& event) {
  batch_->waits.push_back(
      {&waiter, &awaited, since, static_cast<std::uint32_t>(&event - batch_->events.data())});
}

void Tracker::start_wait(const model::Event& event, std::uint16_t type, std::uint64_t address) {
  model::Life& waiter = *event.life;
  const Entry* awaited = types_[type].addresses.find(address);
  const bool is_open = awaited != nullptr && can_be_parent(*awaited);
  if (is_open && awaited == &waiter) return;
  const model::ObjectId id = is_open ? awaited->id : model::ObjectId{};
  if (std::ranges::any_of(waiter.waits, [&](const model::Life::Wait& known) {
        return known.type == type && known.address == address && known.id == id;
      })) {
    return;
  }
  if (is_open) note_awaited(waiter, *awaited, event.tsc, event);
  if (waiter.waits.size() == model::Life::kMostWaits) {
    ++waiter.unlisted_waits;
    return;
  }
  waiter.waits.push_back(
      {id, is_open ? awaited->begin_tsc : 0, address, event.tsc, gaps_.epoch(), type, false});
  // If one is under way there whose begin is missing, the next at that address is not the one.
  if (awaited == nullptr) pending_waits_.add(waiter);
}

void Tracker::answer_waits(const model::Event& event) {
  const model::Life& begun = *event.life;
  pending_waits_.answer(begun.type(), begun.address,
                        [&](model::Life& waiter, model::Life::Wait& wait) {
                          // A gap since the wait may hide the object that was meant.
                          const Birth since{wait.tsc, event.thread->index, wait.epoch};
                          if (!can_be_parent(static_cast<const Entry&>(waiter)) ||
                              gaps_.judge(begun.type(), since) != Cut::no) {
                            return;
                          }
                          wait.id = begun.id;
                          wait.begin_tsc = begun.begin_tsc;
                          note_awaited(waiter, begun, wait.tsc, event);
                        });
}

void Tracker::track_linked_event(model::Event& event) {
  using model::Link;
  const model::Tracepoint& tracepoint = *event.tracepoint;
  const bool is_scope = tracepoint.form == catalog::Form::scope &&
                        tracepoint.type != model::kNoType && event.has_object;
  if (is_scope && tracepoint.role == catalog::Role::begins) {
    begin_scope(event);
  } else {
    track_event(event);
  }
  if (event.link == Link::begins || event.link == Link::no_begin) {
    event.life->waits.clear();
    event.life->unlisted_waits = 0;
  }
  if (event.link == Link::begins) answer_waits(event);
  if (event.link == Link::ends && is_scope) scopes_.end(event);
  if (event.link != Link::begins && event.link != Link::step && event.link != Link::ends) return;
  for (const auto& [argument, type] : tracepoint.awaited) {
    if (event.has_arguments()) start_wait(event, type, event.number(argument));
  }
}

void Tracker::drop_pending_waits() {
  for (const model::Life* life : batch_->finished) {
    if (!life->waits.empty()) pending_waits_.drop(entries_[life->slot]);
  }
}

}  // namespace shmtrace::core
