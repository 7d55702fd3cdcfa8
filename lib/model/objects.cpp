#include "model/objects.hpp"

#include <tuple>

#include "model/address_map.hpp"

namespace shmtrace::model {

using catalog::Role;

struct Objects::Table {
  AddressMap<std::uint32_t> slots;
  std::uint64_t next_number = 0;
};

Objects::Objects(const Schema& schema, Source& source, std::size_t capacity)
    : schema_(schema),
      source_(source),
      capacity_(capacity),
      is_spdk_(source.info().process.dialect == Dialect::spdk),
      gaps_(schema) {}

Objects::~Objects() = default;

bool Objects::is_cut(std::uint32_t slot) const noexcept {
  return gaps_.judge(entries_[slot].type, entries_[slot].birth) != Cut::no;
}

bool Objects::can_be_parent(const Entry& entry) const noexcept {
  return entry.state == State::open && gaps_.judge(entry.type, entry.birth) == Cut::no;
}

std::uint32_t Objects::evict(Event& event) {
  // The best of a few: one that is not open, or else the oldest.
  constexpr int kCandidates = 16;
  std::size_t victim = eviction_hand_;
  const auto worth = [&](std::size_t slot) {
    return std::tuple(entries_[slot].state == State::open, entries_[slot].birth.tsc);
  };
  for (int i = 0; i < kCandidates; ++i) {
    eviction_hand_ = (eviction_hand_ + 1) % entries_.size();
    if (worth(eviction_hand_) < worth(victim)) victim = eviction_hand_;
  }
  const Entry& entry = entries_[victim];
  tables_[entry.type].slots.erase(entry.address);
  if (entry.state == State::open) {
    event.displaced = Displaced::cut;
    if (!std::exchange(has_evicted_, true)) {
      source_.problems().warn("more than " + std::to_string(capacity_) +
                              " objects are in flight, so old ones count as cut; if their ends "
                              "were traced, raise --max-objects");
    }
  }
  return static_cast<std::uint32_t>(victim);
}

std::uint32_t Objects::add(Event& event, Table& table) {
  std::uint32_t slot = 0;
  if (!free_slots_.empty()) {
    slot = free_slots_.back();
    free_slots_.pop_back();
  } else if (entries_.size() < capacity_) {
    slot = static_cast<std::uint32_t>(entries_.size());
    entries_.emplace_back();
  } else {
    slot = evict(event);
  }
  table.slots.emplace(event.object, slot);
  entries_[slot] = {event.object,
                    {},
                    {event.tsc, event.thread->index, gaps_.epoch()},
                    event.tracepoint->type,
                    State::headless};
  return slot;
}

void Objects::link_begin(Event& event, Table& table) {
  const auto found = table.slots.find(event.object);
  event.slot = found != table.slots.end() ? found->second : add(event, table);
  Entry& entry = entries_[event.slot];
  if (entry.state == State::open) {
    event.displaced = is_cut(event.slot) ? Displaced::cut : Displaced::reused;
  }
  // Its own predecessor at this address, or an object that was just evicted, is no parent.
  if (event.parent && event.parent_slot == event.slot) event.parent = {};
  entry.id = ObjectId(entry.type, table.next_number++);
  entry.birth = {event.tsc, event.thread->index, gaps_.epoch()};
  entry.state = State::open;
  event.id = entry.id;
  event.begin_tsc = event.tsc;
  event.link = Link::begins;
}

void Objects::link_later(Event& event, Table& table) {
  const bool ends = event.tracepoint->role == Role::ends;
  const auto found = table.slots.find(event.object);
  if (found == table.slots.end()) {
    event.link = Link::no_begin;
    event.slot = add(event, table);
  } else {
    event.slot = found->second;
  }
  Entry& entry = entries_[event.slot];
  if (entry.state == State::open && entry.birth.stream != event.thread->index) {
    gaps_.note_migration(entry.type);
  }
  // An event that was too late to be sorted may precede its begin, and has no age then.
  const Cut cut = event.tsc < entry.birth.tsc ? Cut::yes : gaps_.judge(entry.type, entry.birth);
  if (cut == Cut::no) [[likely]] {
    if (entry.state == State::open) event.link = ends ? Link::ends : Link::step;
  } else {
    if (entry.state == State::open) {
      event.link = Link::cut;
      entry.state = State::headless;
    } else if (entry.state == State::ended && cut == Cut::yes) {
      event.link = Link::no_begin;
      entry.state = State::headless;
    }
    if (cut == Cut::yes || !is_spdk_) {
      entry.id = {};
      entry.birth = {event.tsc, event.thread->index, gaps_.epoch()};
    }
  }
  event.id = entry.id;
  event.begin_tsc = entry.birth.tsc;
  if (!ends) return;
  entry.state = is_spdk_ ? State::ended : State::free;
  if (is_spdk_) return;
  table.slots.erase(event.object);
  free_slots_.push_back(event.slot);
}

void Objects::find_related(Event& event) {
  for (const auto& [argument, type] : event.tracepoint->parents) {
    const auto& slots = tables_[type].slots;
    const auto found = slots.find(event.number(argument));
    if (found == slots.end()) continue;
    const Entry& entry = entries_[found->second];
    const bool is_open = can_be_parent(entry);
    const bool is_shown =
        is_spdk_ ? entry.id && gaps_.judge(type, entry.birth) != Cut::yes : is_open;
    if (is_shown && !event.related) {
      event.related = entry.id;
      event.related_argument = static_cast<std::uint8_t>(argument);
    }
    if (!is_open) continue;
    if (event.tracepoint->role == Role::begins) {
      event.parent = entry.id;
      event.parent_slot = found->second;
    }
    return;
  }
}

void Objects::find_parent_by_context(Event& event) {
  const std::uint64_t context = event.number(event.tracepoint->context_argument.value_or(0));
  for (const Table& table : tables_) {
    const auto found = table.slots.find(context);
    if (found == table.slots.end() || !can_be_parent(entries_[found->second])) continue;
    // Where several layers use one address, the innermost is the one that began last.
    const Entry& entry = entries_[found->second];
    if (event.parent && entries_[event.parent_slot].birth.tsc > entry.birth.tsc) continue;
    event.parent = entry.id;
    event.parent_slot = found->second;
  }
}

void Objects::link(Batch& batch) {
  tables_.resize(schema_.types().size());
  for (Event& event : batch.events) {
    event.id = event.related = event.parent = {};
    event.link = Link::none;
    event.displaced = Displaced::nothing;
    if (event.kind >= Kind::change) [[unlikely]] {
      gaps_.add(event);
      continue;
    }
    const Tracepoint& tracepoint = *event.tracepoint;
    if (!tracepoint.parents.empty() && event.has_arguments()) find_related(event);
    if (tracepoint.type == kNoType || !event.has_object) {
      event.parent = {};
      continue;
    }
    gaps_.meet(tracepoint.type, *event.thread);
    if (tracepoint.role != Role::begins) {
      link_later(event, tables_[tracepoint.type]);
      continue;
    }
    if (tracepoint.context_argument && !event.parent && event.has_arguments()) {
      find_parent_by_context(event);
    }
    link_begin(event, tables_[tracepoint.type]);
  }
}

}  // namespace shmtrace::model
