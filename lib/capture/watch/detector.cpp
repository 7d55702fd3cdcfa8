#include "capture/watch/detector.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace shmtrace::capture {
namespace {

using model::Event;
using model::Kind;
using model::Link;
using State = Incident::State;

constexpr std::size_t kMostLosses = 4096;

bool is_called(const catalog::NamedType& type, const std::string& name) {
  return name == type.name || name == std::string(1, type.prefix);
}

}  // namespace

void Thresholds::add(std::string_view text) {
  for (const std::string_view item : split(text, ',')) {
    const std::size_t equals = item.rfind('=');
    const bool has_type = equals != std::string_view::npos;
    const std::string type(trim(item.substr(0, has_type ? equals : 0)));
    const std::uint64_t ns =
        require_duration("--slower-than", trim(item.substr(has_type ? equals + 1 : 0)));
    if (ns == 0)
      throw UsageError("--slower-than: everything is slower than 0; give a time like 5ms");
    if (has_type && type.empty()) throw UsageError("--slower-than: no type precedes the =");
    if (!has_type) {
      general_ = ns;
    } else if (type == "stall") {
      stalls_ = ns;
    } else {
      by_type_[type] = ns;
    }
  }
}

std::optional<std::uint64_t> Thresholds::of(const catalog::NamedType& type) const {
  for (const std::string& name : {type.name, std::string(1, type.prefix)}) {
    if (const auto found = by_type_.find(name); found != by_type_.end()) return found->second;
  }
  return general_;
}

std::uint64_t Thresholds::of_stalls() const {
  std::uint64_t shortest = UINT64_MAX;
  for (const auto& [name, ns] : by_type_) shortest = std::min(shortest, ns);
  return stalls_.value_or(general_.value_or(shortest));
}

std::vector<std::string> Thresholds::complaints(const model::Schema& schema) const {
  std::vector<std::string> choices;
  std::map<std::string, std::uint64_t> unmatched = by_type_;
  for (std::size_t index = 0; index < schema.types().size(); ++index) {
    if (!schema.has_end(static_cast<std::uint16_t>(index))) continue;
    const catalog::NamedType& type = schema.types()[index];
    choices.push_back(type.name + " (" + type.prefix + ")");
    std::erase_if(unmatched, [&](const auto& each) { return is_called(type, each.first); });
  }
  choices.emplace_back("stall");
  std::vector<std::string> complaints;
  for (const auto& [name, ns] : unmatched) {
    complaints.push_back("--slower-than: no tracepoint ends objects of a type " + in_quotes(name) +
                         "; choose from " + join(choices, ", "));
  }
  return complaints;
}

Detector::Detector(const core::Reader& reader, Thresholds thresholds, Listener raise,
                   Listener update)
    : reader_(reader),
      thresholds_(std::move(thresholds)),
      raise_(std::move(raise)),
      update_(std::move(update)),
      stall_ticks_(reader.scale().ticks(thresholds_.of_stalls())) {}

void Detector::learn_types() {
  const model::Schema& schema = reader_.schema();
  if (std::exchange(tracepoints_, schema.tracepoints().size()) == schema.tracepoints().size())
    return;
  types_.resize(schema.types().size());
  for (const model::Tracepoint& tracepoint : schema.tracepoints()) {
    if (tracepoint.role != catalog::Role::ends || tracepoint.type == model::kNoType) continue;
    if (const auto ns = thresholds_.of(schema.types()[tracepoint.type])) {
      types_[tracepoint.type].ticks = reader_.scale().ticks(*ns);
    }
  }
}

Incident Detector::incident_of(const Slot& slot, State state, std::uint64_t last) {
  return {state, slot.id, slot.thread, slot.begin, slot.deadline, std::max(last, slot.deadline)};
}

inline void Detector::watch(Slot& slot) {
  slot.phase = Phase::watched;
  next_deadline_ = std::min(next_deadline_, slot.deadline);
  ++objects_;
}

inline void Detector::close(Slot& slot, State state, std::uint64_t tsc) {
  const Phase phase = std::exchange(slot.phase, Phase::ignored);
  const bool is_late = tsc > slot.deadline;
  if (phase == Phase::raised) [[unlikely]] {
    update_(incident_of(slot, state == State::ended && !is_late ? State::mistaken : state, tsc));
  } else if (is_late && phase == Phase::watched && state == State::ended) [[unlikely]] {
    raise_(incident_of(slot, state, tsc));
  }
}

inline void Detector::begin(const Event& event) {
  if (event.slot >= slots_.size()) [[unlikely]] {
    slots_.resize(event.slot + 1, {0, 0, {}, nullptr, Phase::ignored});
  }
  Slot& slot = slots_[event.slot];
  if (slot.phase != Phase::ignored) [[unlikely]] {
    const bool is_reused = event.displaced == model::Displaced::reused;
    close(slot, is_reused ? State::reused : State::cut, is_reused ? event.tsc : first_gap_);
  }
  if (event.link != Link::begins) return;
  const std::optional<std::uint64_t>& ticks = types_[event.id.type()].ticks;
  if (!ticks) return;
  // One by one, since GCC would build the whole on the stack and stall on reading it back.
  slot.begin = event.tsc;
  slot.deadline = later_by(event.tsc, *ticks);
  slot.id = event.id;
  slot.thread = event.thread;
  slot.phase = Phase::unselected;
  if (event.is_selected) watch(slot);
}

inline void Detector::go_on(const Event& event) {
  Slot& slot = slots_[event.slot];
  if (event.link == Link::cut) [[unlikely]] {
    return close(slot, State::cut, first_gap_);
  }
  if (slot.phase == Phase::unselected && event.is_selected) watch(slot);
  if (event.link == Link::ends) {
    types_[event.tracepoint->type].has_ended = true;
    close(slot, State::ended, event.tsc);
  } else if (slot.phase == Phase::raised) [[unlikely]] {
    update_(incident_of(slot, State::open, event.tsc));
  }
}

void Detector::add_other(const Event& event) {
  if (event.kind == Kind::stall) {
    // A filter on objects would hide every stall, so only lcore and time select them.
    const core::Selector& selector = reader_.selector();
    if (event.number(0) > stall_ticks_ && selector.includes(*event.thread) &&
        event.tsc >= selector.since() && event.tsc <= selector.until()) {
      const std::uint64_t begin = event.tsc - std::min(event.tsc, event.number(0));
      raise_({State::stall, {}, event.thread, begin, event.tsc, event.tsc});
    }
    return;
  }
  if (event.kind != Kind::loss && event.kind != Kind::change) return;
  std::uint64_t until = event.tsc;
  if (event.kind == Kind::loss) {
    --events_;
    if (event.thread->kind == model::ThreadKind::marks) return;
    const model::Loss loss = event.loss();
    if (loss.from != 0) lost_ += loss.count;
    if (losses_.size() == kMostLosses) losses_.pop_front();
    losses_.push_back({event.thread, loss});
    if (event.thread->kind == model::ThreadKind::kernel) return;
    until = loss.until;
  }
  // What had passed its threshold before the gap was slow, whatever the gap hides.
  if (now_ > next_deadline_) sweep(false);
  gaps_until_ = std::max(gaps_until_, until);
  if (first_gap_ == 0) first_gap_ = event.tsc;
  has_doubts_ = true;
}

void Detector::sweep(bool is_batch_over) {
  std::vector<Incident> found;
  next_deadline_ = UINT64_MAX;
  next_sweep_ = events_ + slots_.size() / 8;
  for (std::uint32_t index = 0; index < slots_.size(); ++index) {
    Slot& slot = slots_[index];
    if (slot.phase < Phase::watched) continue;
    const bool may_be_cut = slot.begin <= gaps_until_;
    if (may_be_cut && is_batch_over && reader_.objects().is_cut(index)) {
      close(slot, State::cut, first_gap_);
    }
    if (slot.phase != Phase::watched) continue;
    if (slot.deadline >= now_) {
      next_deadline_ = std::min(next_deadline_, slot.deadline);
    } else if (may_be_cut && !is_batch_over) {
      has_doubts_ = true;
    } else {
      slot.phase = Phase::raised;
      found.push_back(incident_of(slot, State::open, 0));
    }
  }
  std::ranges::stable_sort(found, {}, &Incident::crossing);
  for (const Incident& incident : found) raise_(incident);
}

void Detector::add(const model::Batch& batch, std::uint64_t settled) {
  learn_types();
  for (const Event& event : batch.events) {
    now_ = std::max(now_, std::min(event.tsc, settled));
    if (++events_ > next_sweep_ && now_ > next_deadline_) [[unlikely]] {
      sweep(false);
    }
    if (event.link == Link::none) {
      if (event.kind > Kind::kernel) add_other(event);
    } else if (event.link == Link::begins || event.link == Link::no_begin) {
      begin(event);
    } else {
      go_on(event);
    }
  }
  if (std::exchange(has_doubts_, false)) sweep(true);
  first_gap_ = 0;
}

void Detector::advance(std::uint64_t tsc) {
  now_ = std::max(now_, tsc);
  if (now_ > next_deadline_) sweep(true);
}

std::vector<std::uint64_t> Detector::open_begins() const {
  std::vector<std::uint64_t> begins;
  for (const Slot& slot : slots_) {
    if (slot.phase == Phase::watched) begins.push_back(slot.begin);
  }
  std::ranges::sort(begins);
  return begins;
}

}  // namespace shmtrace::capture
