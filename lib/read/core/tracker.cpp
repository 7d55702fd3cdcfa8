#include "read/core/tracker.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/setting.hpp"

namespace shmtrace::core {

using catalog::Role;
using model::Event;
using model::Link;
using model::Outcome;

Tracker::Tracker(const model::Schema& schema, const Streams& streams, const model::TimeScale& scale,
                 model::Problems& problems, const Query& query, model::LifeParts parts)
    : schema_(schema),
      streams_(streams),
      scale_(scale),
      problems_(problems),
      capacity_(query.max_objects),
      is_all_selected_(query.is_everything()),
      parts_(parts),
      has_costly_parts_(parts.fields),
      gaps_(schema) {}

void Tracker::label_with(Labeller labeller) {
  labeller_ = std::move(labeller);
  has_costly_parts_ = true;
}

bool Tracker::can_be_parent(const Entry& entry) const noexcept {
  return entry.state == State::open && !is_cut(entry);
}

void Tracker::close(Entry& entry, Outcome outcome, const Event& event) {
  entry.outcome = outcome;
  entry.closed_at = static_cast<std::uint32_t>(&event - batch_->events.data());
  entry.closed_tsc = event.tsc;
  batch_->finished.push_back(&entry);
}

void Tracker::retire(Entry& entry) {
  entry.state = State::free;
  retired_.push_back(&entry);
  --in_use_;
}

[[gnu::noinline]] void Tracker::evict(const Event& event) {
  // The best of a few: one that is not open, or else the oldest.
  const auto worth = [](const Entry& entry) {
    return std::tuple(entry.state == State::open, entry.birth.tsc);
  };
  Entry* victim = nullptr;
  for (std::size_t left = std::min<std::size_t>(16, in_use_); left > 0;) {
    Entry& entry = entries_[++eviction_hand_ % entries_.size()];
    if (entry.state == State::free) continue;
    if (victim == nullptr || worth(entry) < worth(*victim)) victim = &entry;
    --left;
  }
  if (victim == nullptr) return;
  has_evicted_ = true;
  types_[victim->type()].addresses.at(victim->address).entry = nullptr;
  if (victim->state == State::open) {
    close(*victim, Outcome::cut, event);
    if (cold_since_ == 0 && !std::exchange(has_warned_of_eviction_, true)) {
      problems_.warn("more than " + std::to_string(capacity_) +
                     " objects are in flight, so old ones count as cut; if their ends were "
                     "traced, raise " +
                     spelled(Setting::max_objects));
    }
  }
  retire(*victim);
}

Tracker::Entry& Tracker::take_entry() {
  if (free_.empty()) [[unlikely]] {
    free_.push_back(&entries_.emplace_back());
    free_.back()->slot = static_cast<std::uint32_t>(entries_.size() - 1);
  }
  Entry& entry = *free_.back();
  free_.pop_back();
  ++in_use_;
  return entry;
}

Tracker::Entry& Tracker::start_life(Event& event) {
  if (in_use_ >= capacity_) [[unlikely]] {
    evict(event);
  }
  Entry& entry = take_entry();
  entry.address = event.object;
  entry.begin_tsc = entry.last_tsc = entry.family_begin_tsc = event.tsc;
  entry.first = entry.last = event.tracepoint;
  entry.thread = entry.last_thread = event.thread;
  entry.outcome = Outcome::open;
  entry.is_selected = is_all_selected_;
  entry.doubt = model::Doubt::none;
  entry.is_parked = entry.has_done_work = entry.has_own_label = false;
  entry.owner = event.owner;
  entry.label = 0;
  entry.parent = {};
  entry.earlier_visits.clear();
  entry.birth = {event.tsc, event.thread->index, gaps_.epoch()};
  if (parts_.stages) entry.stages.start(*event.tracepoint);
  if (parts_.ancestors) entry.ancestors = {};
  if (has_costly_parts_) [[unlikely]] {
    entry.fields.clear();
    note_parts(entry, event);
  }
  event.life = &entry;
  return entry;
}

[[gnu::noinline]] void Tracker::note_parts(Entry& entry, const Event& event) {
  if (parts_.fields) entry.fields.add(event);
  if (!labeller_ || entry.has_own_label) return;
  const std::uint32_t label = labeller_(event);
  entry.has_own_label = label != 0;
  if (entry.has_own_label) entry.label = label;
}

[[gnu::noinline]] Tracker::Entry& Tracker::start_headless(Event& event) {
  Entry& entry = start_life(event);
  entry.id = entry.shown_id = {};
  entry.state = State::headless;
  event.link = Link::no_begin;
  close(entry, Outcome::no_begin, event);
  return entry;
}

void Tracker::adopt(Entry& child, const Entry& parent) const noexcept {
  child.parent = parent.id;
  child.parent_life = &parent;
  child.parent_step = parent.last;
  child.parent_begin_tsc = parent.begin_tsc;
  child.grandparent_type = parent.parent_type();
  child.family_begin_tsc = parent.family_begin_tsc;
  if (!child.has_own_label) child.label = parent.label;
  if (!parts_.ancestors) return;
  child.ancestors[0] = parent.id;
  std::copy_n(parent.ancestors.begin(), child.ancestors.size() - 1, child.ancestors.begin() + 1);
}

static bool are_rivals(std::uint32_t owner, const Event& event) noexcept {
  return event.kind != model::Kind::kernel && owner != event.owner && owner != 0 &&
         event.owner != 0 && abi::owner_type(owner) == abi::owner_type(event.owner) &&
         !event.tracepoint->rules->has_numbered_owners;
}

/// Returns the doubt that this casts on the object that `event` begins.
model::Doubt Tracker::displace(Entry& entry, const Event& event) {
  const bool was_open = entry.state == State::open;
  retire(entry);
  if (!was_open) [[likely]]
    return model::Doubt::none;
  close(entry, is_cut(entry) ? Outcome::cut : Outcome::reused, event);
  if (entry.outcome == Outcome::cut || !are_rivals(entry.owner, event)) return model::Doubt::none;
  has_doubts_ = true;
  return model::Doubt::shared_id;
}

void Tracker::begin(Event& event, OfType& type, const Entry* parent) {
  Cell& cell = type.addresses.at(event.object);
  const bool is_second_on_tick = cell.entry != nullptr && cell.entry->state == State::open &&
                                 cell.entry->begin_tsc == event.tsc &&
                                 cell.entry->thread != event.thread;
  const model::Doubt doubt =
      cell.entry != nullptr ? displace(*cell.entry, event) : model::Doubt::none;
  Entry& entry = *(cell.entry = &start_life(event));
  entry.doubt = doubt;
  cell.has_begun = true;
  entry.id = entry.shown_id = model::ObjectId(event.tracepoint->type, type.next_number++);
  entry.state = State::open;
  event.id = entry.id;
  event.begin_tsc = event.tsc;
  event.link = Link::begins;
  batch_->earliest_begin_tsc = std::min(batch_->earliest_begin_tsc, event.tsc);
  // Its own predecessor at this address, or an object that was just evicted, is no parent.
  if (parent != nullptr && parent->state == State::open) {
    adopt(entry, *parent);
    event.parent = parent->id;
  }
  if (!stray_ends_.empty()) [[unlikely]]
    match_stray_end(entry, cell, event);
  // The one that it displaced may be the later, and outlive it. That is as if an end were missing.
  if (is_second_on_tick) [[unlikely]]
    note_stray_end(event, UINT64_MAX);
}

[[gnu::noinline]] void Tracker::change_thread(Entry& entry, const model::Stream& thread) {
  std::erase_if(entry.earlier_visits,
                [&](const model::Life::Visit& visit) { return visit.thread == &thread; });
  entry.earlier_visits.push_back({std::exchange(entry.last_thread, &thread), entry.last_tsc});
}

void Tracker::step(Entry& entry, Event& event) {
  const model::Tracepoint& tracepoint = *event.tracepoint;
  if (entry.last_thread != event.thread) change_thread(entry, *event.thread);
  const model::Tracepoint& before = *std::exchange(entry.last, &tracepoint);
  entry.last_tsc = event.tsc;
  if (parts_.stages) entry.stages.add(tracepoint, event.tsc - entry.begin_tsc, scale_);
  if (has_costly_parts_) [[unlikely]] {
    note_parts(entry, event);
  }
  event.life = &entry;
  event.link = Link::step;
  entry.has_done_work |= tracepoint.shows_work;
  if (tracepoint.role != Role::ends) return;
  event.link = Link::ends;
  const bool is_abandoned = entry.is_parked || (tracepoint.frees && was_abandoned(entry, before));
  close(entry, is_abandoned ? Outcome::abandoned : Outcome::complete, event);
}

[[gnu::noinline]] void Tracker::go_on_across_gap(Entry*& entry, Event& event, Cut cut) {
  if (entry->state == State::open) {
    event.life = entry;
    event.link = Link::cut;
    entry->state = State::headless;
    close(*entry, Outcome::cut, event);
  } else if (entry->state == State::ended && cut == Cut::yes) {
    retire(*entry);
    entry = &start_headless(event);
  }
  if (cut == Cut::yes || !event.tracepoint->rules->dumps_outlast_objects) {
    entry->shown_id = {};
    entry->birth = {event.tsc, event.thread->index, gaps_.epoch()};
  }
}

[[gnu::noinline]] void Tracker::start_orphan(Cell& cell, Event& event) {
  if (cell.entry != nullptr) retire(*cell.entry);
  cell.is_stranger = cell.is_stranger || !cell.has_begun;
  cell.entry = &start_headless(event);
}

void Tracker::go_on(Event& event, OfType& type) {
  const model::Tracepoint& tracepoint = *event.tracepoint;
  Cell& cell = type.addresses.at(event.object);
  Entry*& entry = cell.entry;
  if (entry == nullptr || entry->state != State::open) [[unlikely]] {
    if (entry == nullptr || (entry->state == State::overtaken && tracepoint.role == Role::ends))
      start_orphan(cell, event);
  } else if (entry->doubt == model::Doubt::shared_id && are_rivals(entry->owner, event))
      [[unlikely]] {
    return;
  }
  if (entry->birth.stream != event.thread->index && entry->state == State::open) {
    gaps_.note_migration(tracepoint.type);
  }
  // An event that was too late to be sorted may precede its begin, and has no age then.
  const Cut cut =
      event.tsc < entry->birth.tsc ? Cut::yes : gaps_.judge(tracepoint.type, entry->birth);
  if (cut != Cut::no) [[unlikely]] {
    go_on_across_gap(entry, event, cut);
  } else if (entry->state == State::open) [[likely]] {
    step(*entry, event);
  }
  event.id = entry->shown_id;
  event.begin_tsc = entry->birth.tsc;
  if (tracepoint.role != Role::ends) return;
  if (event.link != Link::ends) [[unlikely]]
    note_stray_end(event, cell.ended_tsc);
  cell.ended_tsc = event.tsc;
  if (tracepoint.rules->dumps_outlast_objects) {
    entry->state = State::ended;
  } else {
    retire(*std::exchange(entry, nullptr));
  }
}

const Tracker::Entry* Tracker::find_related(Event& event) {
  for (const auto& [argument, type] : event.tracepoint->parents) {
    if (cold_since_ != 0) note_lookup(event, types_[type], event.number(argument));
    const Entry* entry = types_[type].addresses.find(event.number(argument));
    if (entry == nullptr) continue;
    const bool is_open = can_be_parent(*entry);
    const bool is_shown =
        is_open || (event.tracepoint->rules->dumps_outlast_objects && judge(*entry) != Cut::yes);
    if (is_shown && !event.related) {
      event.related = entry->shown_id;
      event.related_argument = static_cast<std::uint8_t>(argument);
    }
    if (is_open) return entry;
  }
  return nullptr;
}

void Tracker::track_event(Event& event) {
  const model::Tracepoint& tracepoint = *event.tracepoint;
  const Entry* parent = nullptr;
  if (!tracepoint.parents.empty() && event.has_arguments()) parent = find_related(event);
  if (tracepoint.type == model::kNoType || !event.has_object) return;
  gaps_.meet(tracepoint.type, *event.thread);
  if (tracepoint.role != Role::begins) return go_on(event, types_[tracepoint.type]);
  if (tracepoint.seeks_remote_parent && parent == nullptr) parent = find_remote_parent(event);
  if (tracepoint.begins_by_rules && event.has_arguments()) return begin_by_rules(event, parent);
  begin(event, types_[tracepoint.type], parent);
}

/// Out of line, so that the loop over an application's events has one copy of track_event().
[[gnu::noinline]] void Tracker::track_kernel_event(Event& event) { track_event(event); }

void Tracker::free_retired() {
  free_.insert(free_.end(), retired_.begin(), retired_.end());
  retired_.clear();
}

void Tracker::start_batch(model::Batch& batch) {
  types_.resize(schema_.types().size());
  free_retired();
  batch_ = &batch;
  batch.finished.clear();
  batch.others.clear();
  batch.waits.clear();
  unsure_events_.clear();
  tick_end_ = batch.events.data();
  batch.latest_tsc = 0;
  batch.earliest_begin_tsc = UINT64_MAX;
}

template <bool kHasLinks>
[[gnu::flatten]] void Tracker::track_events(model::Batch& batch) {
  std::uint64_t latest_tsc = 0;
  const Event* const last = batch.events.data() + std::max<std::size_t>(batch.events.size(), 1) - 1;
  // The selector, the links and the warning of doubts look at a whole batch's lives.
  const std::ptrdiff_t turn =
      kHasLinks || batch.needs_lives || !is_all_selected_ ? PTRDIFF_MAX : 32;
  std::ptrdiff_t left = turn;
  for (Event& event : batch.events) {
    if (--left == 0) [[unlikely]] {
      left = turn;
      if (!has_doubts_) free_retired();
    }
    if (&event != last && (&event)[1].tsc == event.tsc) [[unlikely]]
      order_tick(event);
    event.id = event.related = event.parent = {};
    event.life = nullptr;
    event.link = Link::none;
    if (event.kind == model::Kind::tracepoint) [[likely]] {
      latest_tsc = std::max(latest_tsc, event.tsc);
      kHasLinks ? track_linked_event(event) : track_event(event);
      continue;
    }
    batch.others.push_back(&event);
    if (event.tracepoint->type != model::kNoType) {
      latest_tsc = std::max(latest_tsc, event.tsc);
      track_kernel_event(event);
    }
    if (event.kind < model::Kind::change) continue;
    gaps_.add(event);
    if (event.kind == model::Kind::loss) remote_parents_.take_loss(event);
    has_met_gap_ = cold_since_ != 0 && gaps_.latest_end() >= cold_since_;
  }
  batch.latest_tsc = latest_tsc;
  if (!stray_ends_.empty()) forget_stray_ends(latest_tsc);
}

void Tracker::track(model::Batch& batch) {
  start_batch(batch);
  if (!schema_.has_scopes() && !schema_.has_waits()) return track_events<false>(batch);
  track_events<true>(batch);
  drop_pending_waits();
}

}  // namespace shmtrace::core
