#include "read/core/tracker.hpp"

#include <tuple>

#include "model/address_map.hpp"

namespace shmtrace::core {

using catalog::Role;

/// Applications reuse their addresses, so a closed object's stays in the map for a while, with no
/// slot.
struct Objects::Table {
  static constexpr std::uint32_t kNoSlot = UINT32_MAX;

  [[nodiscard]] std::uint32_t find(std::uint64_t address) const {
    const auto found = slots.find(address);
    return found != slots.end() ? found->second : kNoSlot;
  }

  /// Valid until a new address comes.
  [[nodiscard]] std::uint32_t& slot_of(std::uint64_t address) {
    const auto found = slots.find(address);
    return found != slots.end() ? found.value() : insert(address);
  }

  [[gnu::noinline]] std::uint32_t& insert(std::uint64_t address) {
    constexpr std::size_t kSpareAddresses = 2048;
    if (slots.size() >= size_to_sweep) {
      for (auto each = slots.begin(); each != slots.end();) {
        each = each->second == kNoSlot ? slots.erase(each) : std::next(each);
      }
      size_to_sweep = slots.size() + std::max(kSpareAddresses, slots.bucket_count() / 16);
    }
    // Few collisions save more than the memory of a small map costs.
    if (slots.size() < kSpareAddresses / 4 && slots.bucket_count() < 8 * slots.size()) {
      slots.rehash(8 * slots.size());
    }
    return slots.emplace(address, kNoSlot).first.value();
  }

  model::AddressMap<std::uint32_t> slots;
  std::size_t size_to_sweep = 0;
  std::uint64_t next_number = 0;
};

Objects::Objects(const model::Schema& schema, model::Source& source, std::size_t capacity)
    : schema_(schema),
      source_(source),
      capacity_(capacity),
      is_spdk_(source.info().process.dialect == model::Dialect::spdk),
      gaps_(schema) {}

Objects::~Objects() = default;

bool Objects::is_cut(std::uint32_t slot) const noexcept {
  return gaps_.judge(entries_[slot].type, entries_[slot].birth) != Cut::no;
}

bool Objects::can_be_parent(const Entry& entry) const noexcept {
  return entry.state == State::open && gaps_.judge(entry.type, entry.birth) == Cut::no;
}

[[gnu::noinline]] std::uint32_t Objects::evict(model::Event& event) {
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
  tables_[entry.type].slot_of(entry.address) = Table::kNoSlot;
  if (entry.state == State::open) {
    event.displaced = model::Displaced::cut;
    if (!std::exchange(has_evicted_, true)) {
      source_.problems().warn("more than " + std::to_string(capacity_) +
                              " objects are in flight, so old ones count as cut; if their ends "
                              "were traced, raise --max-objects");
    }
  }
  return static_cast<std::uint32_t>(victim);
}

std::uint32_t Objects::add(model::Event& event) {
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
  entries_[slot] = {event.object,
                    {},
                    {event.tsc, event.thread->index, gaps_.epoch()},
                    event.tracepoint->type,
                    State::headless};
  return slot;
}

void Objects::link_begin(model::Event& event, Table& table) {
  std::uint32_t& slot = table.slot_of(event.object);
  if (slot == Table::kNoSlot) slot = add(event);
  event.slot = slot;
  Entry& entry = entries_[event.slot];
  if (entry.state == State::open) {
    event.displaced = is_cut(event.slot) ? model::Displaced::cut : model::Displaced::reused;
  }
  // Its own predecessor at this address, or an object that was just evicted, is no parent.
  if (event.parent && event.parent_slot == event.slot) event.parent = {};
  entry.id = model::ObjectId(entry.type, table.next_number++);
  entry.birth = {event.tsc, event.thread->index, gaps_.epoch()};
  entry.state = State::open;
  event.id = entry.id;
  event.begin_tsc = event.tsc;
  event.link = model::Link::begins;
}

void Objects::link_later(model::Event& event, Table& table) {
  const bool ends = event.tracepoint->role == Role::ends;
  std::uint32_t& slot = table.slot_of(event.object);
  if (slot == Table::kNoSlot) [[unlikely]] {
    event.link = model::Link::no_begin;
    slot = add(event);
  }
  event.slot = slot;
  Entry& entry = entries_[event.slot];
  if (entry.state == State::open && entry.birth.stream != event.thread->index) {
    gaps_.note_migration(entry.type);
  }
  // An event that was too late to be sorted may precede its begin, and has no age then.
  const Cut cut = event.tsc < entry.birth.tsc ? Cut::yes : gaps_.judge(entry.type, entry.birth);
  if (cut == Cut::no) [[likely]] {
    if (entry.state == State::open) event.link = ends ? model::Link::ends : model::Link::step;
  } else {
    if (entry.state == State::open) {
      event.link = model::Link::cut;
      entry.state = State::headless;
    } else if (entry.state == State::ended && cut == Cut::yes) {
      event.link = model::Link::no_begin;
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
  slot = Table::kNoSlot;
  free_slots_.push_back(event.slot);
}

void Objects::find_related(model::Event& event) {
  for (const auto& [argument, type] : event.tracepoint->parents) {
    const std::uint32_t slot = tables_[type].find(event.number(argument));
    if (slot == Table::kNoSlot) continue;
    const Entry& entry = entries_[slot];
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
      event.parent_slot = slot;
    }
    return;
  }
}

void Objects::find_parent_by_context(model::Event& event) {
  const std::uint64_t context = event.number(event.tracepoint->context_argument.value_or(0));
  for (const Table& table : tables_) {
    const std::uint32_t slot = table.find(context);
    if (slot == Table::kNoSlot || !can_be_parent(entries_[slot])) continue;
    // Where several layers use one address, the innermost is the one that began last.
    const Entry& entry = entries_[slot];
    if (event.parent && entries_[event.parent_slot].birth.tsc > entry.birth.tsc) continue;
    event.parent = entry.id;
    event.parent_slot = slot;
  }
}

[[gnu::flatten]] void Objects::link(model::Batch& batch) {
  tables_.resize(schema_.types().size());
  for (model::Event& event : batch.events) {
    event.id = event.related = event.parent = {};
    event.link = model::Link::none;
    event.displaced = model::Displaced::nothing;
    if (event.kind >= model::Kind::change) [[unlikely]] {
      gaps_.add(event);
      continue;
    }
    const model::Tracepoint& tracepoint = *event.tracepoint;
    if (!tracepoint.parents.empty() && event.has_arguments()) find_related(event);
    if (tracepoint.type == model::kNoType || !event.has_object) {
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

}  // namespace shmtrace::core
