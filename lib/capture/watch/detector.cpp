#include "capture/watch/detector.hpp"

#include <algorithm>

namespace shmtrace::capture {
namespace {

using model::Kind;
using model::Life;
using model::Outcome;
using State = Incident::State;

constexpr std::size_t kMostLosses = 4096;

Incident incident_of(const Life& life, State state, std::uint64_t deadline, std::uint64_t last) {
  return {state, life.id, life.thread, life.begin_tsc, deadline, std::max(last, deadline)};
}

}  // namespace

Detector::Detector(const core::Reader& reader, Thresholds thresholds, EventMatcher& matcher,
                   Listener raise, Listener update)
    : reader_(reader),
      thresholds_(std::move(thresholds)),
      matcher_(matcher),
      raise_(std::move(raise)),
      update_(std::move(update)),
      stall_ticks_(reader.scale().ticks(thresholds_.of_stalls())) {}

void Detector::learn_types() {
  const model::Schema& schema = reader_.schema();
  if (std::exchange(tracepoints_, schema.tracepoints().size()) == schema.tracepoints().size())
    return;
  matcher_.bind();
  types_.resize(schema.types().size());
  for (std::size_t type = 0; type < types_.size(); ++type) {
    const auto ns = thresholds_.of(schema, static_cast<std::uint16_t>(type));
    if (!ns) continue;
    types_[type].ticks = reader_.scale().ticks(*ns);
    shortest_ticks_ = std::min(shortest_ticks_, *types_[type].ticks);
  }
}

void Detector::foresee_abandoned() {
  if (std::ranges::none_of(reader_.schema().tracepoints(), &model::Tracepoint::frees)) return;
  learn_types();
  core::Reader ahead(reader_.traces(), reader_.query().widened());
  for (model::Batch batch; ahead.next(batch);) {
    for (const Life* life : batch.finished) {
      if (life->outcome == Outcome::abandoned && life->ticks() > shortest_ticks_) {
        foreseen_.insert(life->id.bits());
      }
    }
  }
}

void Detector::add_matches(const model::Batch& batch) {
  for (const model::Event& event : batch.events) {
    const std::string* expression = matcher_.match(event);
    if (expression == nullptr) continue;
    const Incident incident{.state = State::event,
                            .thread = event.thread,
                            .begin = event.id ? event.begin_tsc : event.tsc,
                            .crossing = event.tsc,
                            .last = event.tsc,
                            .match = {event.tracepoint, event.id, expression}};
    news_.push_back({event.tsc, false, incident});
  }
}

void Detector::add_other(const model::Event& event) {
  if (event.kind == Kind::stall) {
    // A filter on objects would hide every stall, so only lcore and time select them.
    const core::Selector& selector = reader_.selector();
    if (event.number(0) > stall_ticks_ && selector.includes(*event.thread) &&
        event.tsc >= selector.since() && event.tsc <= selector.until()) {
      const std::uint64_t begin = event.tsc - std::min(event.tsc, event.number(0));
      news_.push_back(
          {event.tsc, false, {State::stall, {}, event.thread, begin, event.tsc, event.tsc}});
    }
    return;
  }
  if (event.kind != Kind::loss && event.kind != Kind::change) return;
  Span gap{event.tsc, event.tsc};
  if (event.kind == Kind::loss) {
    --events_;
    if (event.thread->kind == model::ThreadKind::marks) return;
    const model::Loss loss = event.loss();
    if (loss.from != 0) lost_ += loss.count;
    if (losses_.size() == kMostLosses) losses_.pop_front();
    losses_.push_back({event.thread, loss});
    if (event.thread->kind == model::ThreadKind::kernel) return;
    gap.until = loss.until;
  }
  if (gaps_.size() == kMostLosses) gaps_.pop_front();
  gaps_.push_back(gap);
  next_deadline_ = next_sweep_ = 0;  // To settle what it has cut.
}

/// Until when the object is known to have been in flight.
std::uint64_t Detector::known_until(const Life& life, Outcome outcome) const {
  if (outcome == Outcome::open) return now_;
  if (outcome != Outcome::cut) return life.closed_tsc;
  const auto gap =
      std::ranges::find_if(gaps_, [&](const Span& each) { return each.until >= life.last_tsc; });
  return gap != gaps_.end() ? std::max(gap->from, life.last_tsc) : life.last_tsc;
}

/// For an object that has been raised.
void Detector::settle(const Life& life, Outcome outcome, std::uint64_t deadline) {
  const std::uint64_t last = outcome == Outcome::open ? life.last_tsc : known_until(life, outcome);
  State state = State::open;
  if (outcome == Outcome::complete) state = last > deadline ? State::ended : State::mistaken;
  if (outcome == Outcome::cut) state = State::cut;
  if (outcome == Outcome::reused) state = State::reused;
  if (outcome == Outcome::abandoned) state = State::abandoned;
  news_.push_back({std::max(last, deadline), true, incident_of(life, state, deadline, last)});
}

/// For a finished object that has been raised, or that closed after its deadline.
void Detector::add_late(const Life& life, std::uint64_t deadline) {
  if (const auto raised = raised_.find(life.id.bits()); raised != raised_.end()) {
    if (!raised->second) settle(life, life.outcome, deadline);
    raised_.erase(raised);
    return;
  }
  // What had passed its threshold before a gap was slow, whatever the gap hides.
  if (life.outcome == Outcome::abandoned || life.is_parked ||
      known_until(life, life.outcome) <= deadline)
    return;
  news_.push_back({deadline, false, incident_of(life, State::open, deadline, 0)});
  settle(life, life.outcome, deadline);
}

void Detector::sweep() {
  const core::Tracker& tracker = reader_.tracker();
  next_deadline_ = UINT64_MAX;
  next_sweep_ = events_ + tracker.slots() / 8;
  tracker.for_each_open([&](const Life& life) {
    const std::optional<std::uint64_t>& ticks = types_[life.type()].ticks;
    if (!ticks || life.is_parked || foreseen_.contains(life.id.bits())) return;
    const std::uint64_t deadline = later_by(life.begin_tsc, *ticks);
    const Outcome outcome = tracker.is_cut(life) ? Outcome::cut : Outcome::open;
    auto raised = raised_.find(life.id.bits());
    if (raised == raised_.end()) {
      if (!life.is_selected || known_until(life, outcome) <= deadline) {
        if (outcome == Outcome::open) next_deadline_ = std::min(next_deadline_, deadline);
        return;
      }
      news_.push_back({deadline, false, incident_of(life, State::open, deadline, 0)});
      raised = raised_.emplace(life.id.bits(), false).first;
    }
    if (raised->second || (outcome == Outcome::open && life.last_tsc <= deadline)) return;
    raised->second = outcome == Outcome::cut;
    settle(life, outcome, deadline);
  });
}

void Detector::tell() {
  std::ranges::stable_sort(news_, {}, [](const News& each) {
    return std::tuple(each.tsc, each.is_update, each.incident.id.bits());
  });
  for (const News& each : news_) (each.is_update ? update_ : raise_)(each.incident);
  news_.clear();
}

void Detector::add(const model::Batch& batch, std::uint64_t settled) {
  learn_types();
  events_ += batch.events.size();
  std::uint64_t latest = batch.latest_tsc;
  for (const model::Event* event : batch.others) {
    latest = std::max(latest, event->tsc);
    add_other(*event);
  }
  now_ = std::max(now_, std::min(latest, settled));
  if (!matcher_.empty()) add_matches(batch);
  for (const Life* life : batch.finished) {
    Type& type = types_[life->type()];
    if (!type.ticks || !life->id) continue;
    type.has_ended = type.has_ended || life->last->role == catalog::Role::ends;
    if (!life->is_selected) continue;
    ++objects_;
    const std::uint64_t deadline = later_by(life->begin_tsc, *type.ticks);
    if (life->closed_tsc > deadline || !raised_.empty() || batch.events.empty()) [[unlikely]] {
      add_late(*life, deadline);
    }
  }
  next_deadline_ = std::min(next_deadline_, later_by(batch.earliest_begin_tsc, shortest_ticks_));
  const bool has_steps_to_tell = !raised_.empty();
  if (events_ > next_sweep_ && (now_ > next_deadline_ || has_steps_to_tell)) sweep();
  if (!news_.empty()) tell();
}

void Detector::advance(std::uint64_t tsc) {
  now_ = std::max(now_, tsc);
  if (now_ > next_deadline_) sweep();
  tell();
}

std::vector<std::uint64_t> Detector::open_begins() const {
  std::vector<std::uint64_t> begins;
  reader_.tracker().for_each_open([&](const Life& life) {
    if (life.is_selected && types_[life.type()].ticks && !raised_.contains(life.id.bits()) &&
        !reader_.tracker().is_cut(life)) {
      begins.push_back(life.begin_tsc);
    }
  });
  std::ranges::sort(begins);
  return begins;
}

}  // namespace shmtrace::capture
