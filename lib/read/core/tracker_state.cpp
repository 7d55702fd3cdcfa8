// The part of the tracker that lets a pass start in the middle: from a checkpoint, or beside
// another pass that has not got there yet.
#include <algorithm>

#include "base/bytes.hpp"
#include "read/core/tracker.hpp"

namespace shmtrace::core {
namespace {

void write_id(ByteWriter& out, model::ObjectId id) {
  out.number(id ? id.type() + 1U : 0);
  if (id) out.number(id.number());
}

model::ObjectId read_id(ByteReader& in, const model::Schema& schema) {
  const std::uint64_t type = in.number(schema.types().size());
  return type != 0 ? model::ObjectId(static_cast<std::uint16_t>(type - 1), in.number())
                   : model::ObjectId{};
}

}  // namespace

void Tracker::pass_over(model::Batch& batch) {
  start_batch(batch);
  for (model::Event& event : batch.events) {
    event.id = event.related = event.parent = {};
    event.life = nullptr;
    event.link = model::Link::none;
    const model::Tracepoint& tracepoint = *event.tracepoint;
    if (event.kind != model::Kind::tracepoint) {
      batch.others.push_back(&event);
      if (event.kind >= model::Kind::change) gaps_.add(event);
    }
    if (tracepoint.role == catalog::Role::begins && event.has_object) count_begins(tracepoint, 1);
  }
}

void Tracker::finish(model::Batch& batch) {
  remote_parents_.report(problems_);
  batch.events.clear();
  start_batch(batch);
  for (Entry& entry : entries_) {
    if (entry.state != State::open) continue;
    entry.outcome = is_cut(entry) ? model::Outcome::cut : model::Outcome::open;
    entry.state = State::headless;
    entry.closed_at = 0;
    entry.closed_tsc = entry.last_tsc;
    batch.finished.push_back(&entry);
  }
  std::ranges::sort(batch.finished, {}, [](const model::Life* life) {
    return std::pair(life->begin_tsc, life->id.bits());
  });
}

void Tracker::count_begins(const model::Tracepoint& tracepoint, std::uint64_t count) {
  types_.resize(schema_.types().size());
  if (tracepoint.type != model::kNoType) types_[tracepoint.type].next_number += count;
}

void Tracker::start_cold(std::uint64_t tsc) {
  types_.resize(schema_.types().size());
  cold_since_ = tsc;
  has_met_gap_ = gaps_.latest_end() >= tsc;
  for (OfType& type : types_) type.has_past = type.next_number != 0;
}

/// A lookup of a parent may have missed one that began before a cold start.
[[gnu::noinline]] void Tracker::note_lookup(const model::Event& event, OfType& type,
                                            std::uint64_t address) {
  if (!type.has_past) return;
  Cell& cell = type.addresses.at(address);
  if (cell.has_begun) return;
  cell.is_stranger = true;
  if (unsure_events_.empty() || unsure_events_.back() != &event) unsure_events_.push_back(&event);
}

bool Tracker::can_save() const noexcept {
  return cold_since_ == 0 && !has_evicted_ && !has_early_ends_ && stray_ends_.empty() &&
         !splits_.is_in_use();
}

std::string Tracker::save() const {
  ByteWriter out;
  gaps_.save(out, streams_);
  out.number(types_.size());
  for (const OfType& type : types_) out.number(type.next_number);
  for (const Entry& entry : entries_) {
    if (entry.state == State::free) continue;
    out.number(static_cast<std::uint64_t>(entry.state)).number(entry.address);
    out.number(entry.first->index).number(entry.last->index).number(entry.owner);
    out.number(entry.begin_tsc)
        .number(entry.ticks())
        .number(entry.begin_tsc - entry.family_begin_tsc);
    out.number(entry.birth.tsc - entry.begin_tsc).number(entry.birth.epoch);
    out.number(static_cast<std::uint64_t>(entry.doubt))
        .number(entry.is_parked ? 1 : 0)
        .number(entry.has_done_work ? 1 : 0);
    for (const model::ObjectId id : {entry.id, entry.shown_id, entry.parent}) write_id(out, id);
    Streams::save(out, *entry.thread);
    Streams::save(out, streams_.all()[entry.birth.stream]);
  }
  return out.bytes();
}

void Tracker::restore(std::string_view checkpoint) {
  ByteReader in(checkpoint);
  const auto tracepoint = [&] {
    const model::Tracepoint& found =
        schema_.tracepoints()[in.number(schema_.tracepoints().size() - 1)];
    if (found.type == model::kNoType) throw Error("a checkpoint does not fit its trace");
    return &found;
  };
  gaps_.restore(in, streams_);
  types_.resize(in.number(schema_.types().size()));
  for (OfType& type : types_) type.next_number = in.number();
  types_.resize(schema_.types().size());
  while (!in.at_end()) {
    Entry& entry = take_entry();
    entry.state = static_cast<State>(in.number(static_cast<std::uint64_t>(State::ended)));
    entry.address = in.number();
    entry.first = entry.parent_step = tracepoint();
    entry.last = tracepoint();
    entry.owner = in.number32();
    entry.begin_tsc = in.number();
    entry.last_tsc = entry.begin_tsc + in.number();
    entry.family_begin_tsc = entry.begin_tsc - in.number();
    entry.birth.tsc = entry.begin_tsc + in.number();
    entry.birth.epoch = in.number32();
    entry.doubt =
        static_cast<model::Doubt>(in.number(static_cast<std::uint64_t>(model::Doubt::early_end)));
    has_doubts_ = has_doubts_ || entry.doubt != model::Doubt::none;
    entry.is_parked = in.number() != 0;
    entry.has_done_work = in.number() != 0;
    for (model::ObjectId* id : {&entry.id, &entry.shown_id, &entry.parent})
      *id = read_id(in, schema_);
    entry.thread = entry.last_thread = &streams_.restore(in);
    entry.birth.stream = streams_.restore(in).index;
    entry.stages.start(*entry.last);
    types_[entry.type()].addresses.at(entry.address) = {.entry = &entry, .has_begun = true};
  }
}

/// Two objects that agree in all this have had the same events, and will fare alike.
Tracker::Likeness Tracker::likeness_of(const Entry& entry) const {
  const bool is_open = entry.state == State::open;
  const Cut cut = entry.state == State::headless ? Cut::no : judge(entry);
  if (!is_open) return {static_cast<std::uint64_t>(entry.state), cut == Cut::yes ? 1U : 0U};
  return {static_cast<std::uint64_t>(entry.state),
          static_cast<std::uint64_t>(cut),
          entry.id.bits(),
          entry.last_tsc,
          entry.parent.bits(),
          entry.family_begin_tsc,
          entry.parent ? entry.grandparent_type : 0U,
          static_cast<std::uint64_t>(entry.doubt)};
}

void Tracker::mark_seam() {
  seam_ = {.facts = gaps_.facts(), .epoch = gaps_.epoch()};
  for (const OfType& type : types_) seam_.next_numbers.push_back(type.next_number);
  for (const Entry& entry : entries_) {
    if (entry.state != State::free)
      seam_.entries[{entry.type(), entry.address}] = likeness_of(entry);
  }
  needs_the_past_ = false;
}

/// Sets `dormant` to the entries of `earlier` that this pass never met, and that still hold.
bool Tracker::agrees_with(Tracker& earlier, std::vector<Entry*>& dormant) const {
  if (needs_the_past_ || has_evicted_ || has_early_ends_ || splits_.is_in_use() ||
      earlier.has_evicted_ || earlier.has_early_ends_ || earlier.splits_.is_in_use() ||
      earlier.in_use_ + entries_.size() >= capacity_ ||
      (has_met_gap_ && seam_.facts != earlier.gaps_.facts()) ||
      !std::ranges::equal(seam_.next_numbers, earlier.types_, {}, {}, &OfType::next_number)) {
    return false;
  }
  std::size_t matched = 0;
  for (Entry& entry : earlier.entries_) {
    if (entry.state == State::free) continue;
    if (const auto own = seam_.entries.find({entry.type(), entry.address});
        own != seam_.entries.end()) {
      if (own->second != earlier.likeness_of(entry)) return false;
      ++matched;
      continue;
    }
    const AddressTable<Entry>& addresses = types_[entry.type()].addresses;
    const Cell* cell = addresses.cell(entry.address);
    if (addresses.may_have_dropped(entry.address)) return false;
    if (cell == nullptr) {
      dormant.push_back(&entry);
    } else if (cell->is_stranger || entry.state == State::open) {
      return false;
    }
  }
  return matched == seam_.entries.size();
}

std::optional<std::vector<SlotMove>> Tracker::take_over_from(Tracker& earlier) {
  std::vector<Entry*> dormant;
  if (!agrees_with(earlier, dormant)) return std::nullopt;
  gaps_.learn(earlier.gaps_);
  std::vector<SlotMove> moves;
  for (Entry* old : dormant) {
    const bool is_cut = earlier.judge(*old) == Cut::yes;
    Entry& entry = take_entry();
    const std::uint32_t slot = entry.slot;
    moves.push_back({old->slot, slot});
    entry = std::move(*old);
    entry.slot = slot;
    entry.birth.epoch = seam_.epoch;
    if (is_cut) entry.birth.tsc = Birth::kAlreadyCut;
    types_[entry.type()].addresses.at(entry.address) = {.entry = &entry, .has_begun = true};
  }
  has_doubts_ = has_doubts_ || earlier.has_doubts_;
  // From here on it knows all that `earlier` did.
  cold_since_ = earlier.cold_since_;
  has_met_gap_ = earlier.has_met_gap_;
  seam_ = {};
  return moves;
}

}  // namespace shmtrace::core
