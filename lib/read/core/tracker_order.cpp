// The part of the tracker for events of one object whose times, on two threads, are equal or
// crossed.
#include <algorithm>

#include "read/core/tracker.hpp"

namespace shmtrace::core {
namespace {

/// How far an end may be stamped before its begin: a turn of a slow poller.
constexpr std::uint64_t kLongestTurnNs = 10'000'000;

/// For the end before a stray one.
constexpr std::uint64_t kHiddenByGap = UINT64_MAX;

bool is_of_object(const model::Event& event, std::uint16_t type, std::uint64_t address) noexcept {
  return event.object == address && event.has_object && event.tracepoint->type == type;
}

}  // namespace

/// An event of another thread, at the same tick, that must have come before `event`.
model::Event* Tracker::find_cause(model::Event& event, model::Event* tick_end) const {
  using catalog::Role;
  constexpr std::ptrdiff_t kMostCompared = 256;
  model::Event* const end = &event + std::min(tick_end - &event, kMostCompared);
  const auto next_elsewhere = [&](std::uint16_t type, std::uint64_t address,
                                  Role role) -> model::Event* {
    model::Event* found = std::find_if(&event + 1, end, [&](const model::Event& other) {
      return other.thread != event.thread && is_of_object(other, type, address) &&
             other.tracepoint->role == role;
    });
    return found != end ? found : nullptr;
  };
  const auto is_open = [&](std::uint16_t type, std::uint64_t address) {
    const Entry* entry = types_[type].addresses.find(address);
    return entry != nullptr && entry->state == State::open;
  };
  // After a gap or a stray end one may be, though nothing shows it.
  const auto may_be_under_way = [&](std::uint16_t type, std::uint64_t address) {
    const Cell* cell = types_[type].addresses.cell(address);
    if (cell != nullptr && cell->entry != nullptr && cell->entry->state != State::ended)
      return true;
    return stray_ends_.contains({type, address}) ||
           has_gap_since(cell != nullptr ? cell->ended_tsc : 0);
  };
  const model::Tracepoint& own = *event.tracepoint;
  if (own.type == model::kNoType || !event.has_object) return nullptr;
  model::Event* cause = nullptr;
  if (!may_be_under_way(own.type, event.object)) {
    if (own.role != Role::begins) cause = next_elsewhere(own.type, event.object, Role::begins);
  } else if (own.role == Role::begins) {
    cause = next_elsewhere(own.type, event.object, Role::ends);
  } else if (own.role == Role::ends &&
             std::none_of(&event + 1, end, [&](const model::Event& other) {
               return is_of_object(other, own.type, event.object) &&
                      other.tracepoint->role == Role::begins;
             })) {
    // After another begin, a step could be either life's.
    cause = next_elsewhere(own.type, event.object, Role::step);
  }
  if (cause != nullptr) return cause;
  if (own.role != Role::begins || !event.has_arguments()) return nullptr;
  for (const auto& [argument, type] : own.parents) {
    if (is_open(type, event.number(argument))) break;
    if (model::Event* parent = next_elsewhere(type, event.number(argument), Role::begins))
      return parent;
  }
  return nullptr;
}

/// Moves the causes of `event` in front of it, with what their threads wrote before them.
[[gnu::noinline]] void Tracker::order_tick(model::Event& event) {
  constexpr int kMostMoves = 8;  // Causes can name each other in a damaged trace.
  if (&event >= tick_end_) {
    is_tick_on_one_thread_ = true;
    const model::Event* end = batch_->events.data() + batch_->events.size();
    for (tick_end_ = &event; tick_end_ != end && tick_end_->tsc == event.tsc; ++tick_end_) {
      is_tick_on_one_thread_ = is_tick_on_one_thread_ && tick_end_->thread == event.thread;
    }
  }
  if (is_tick_on_one_thread_) return;
  for (int move = 0; move < kMostMoves; ++move) {
    model::Event* cause = find_cause(event, tick_end_);
    if (cause == nullptr) return;
    // A child may name an earlier life of its parent's address, so that reason gives way first.
    if (2 * move >= kMostMoves && !is_of_object(*cause, event.tracepoint->type, event.object))
      return;
    const Cell* cell = types_[cause->tracepoint->type].addresses.cell(cause->object);
    needs_the_past_ =
        needs_the_past_ || (cold_since_ != 0 && (cell == nullptr || !cell->has_begun));
    std::stable_partition(&event, cause + 1, [thread = cause->thread](const model::Event& each) {
      return each.thread == thread;
    });
  }
  // No order suits all. A begin must then not take the end that may be its predecessor's.
  const model::Event* end = find_cause(event, tick_end_);
  if (end == nullptr || end->tracepoint->role != catalog::Role::ends) return;
  stray_ends_[{event.tracepoint->type, event.object}] = {event.tsc, end->thread, 0, false};
  latest_stray_tsc_ = std::max(latest_stray_tsc_, event.tsc);
}

/// An end that completed nothing may belong to a begin on its own tick, or, if no gap explains it,
/// to a later one.
[[gnu::noinline]] void Tracker::note_stray_end(const model::Event& event, std::uint64_t ended_tsc) {
  constexpr std::size_t kMostStrays = 4096;
  if (event.tracepoint->rules->has_guessed_ends) return;
  const bool is_guess = ended_tsc == 0 && cold_since_ != 0;
  const bool is_explained = event.link == model::Link::cut ||
                            has_gap_since(is_guess ? cold_since_ : ended_tsc) ||
                            (ended_tsc == 0 && !is_guess && streams_.has_cleared());
  if (stray_ends_.size() == kMostStrays) stray_ends_.clear();
  stray_ends_[{event.tracepoint->type, event.object}] = {
      event.tsc, event.thread, is_explained && ended_tsc != event.tsc ? kHiddenByGap : ended_tsc,
      is_guess};
  latest_stray_tsc_ = std::max(latest_stray_tsc_, event.tsc);
}

void Tracker::forget_stray_ends(std::uint64_t now) {
  if (now > latest_stray_tsc_ && scale_.ns(now - latest_stray_tsc_) > kLongestTurnNs)
    stray_ends_.clear();
}

/// Closes an object that has just begun if its end has come already, so that it cannot take the end
/// of the address's next life.
[[gnu::noinline]] void Tracker::match_stray_end(Entry& entry, Cell& cell,
                                                const model::Event& event) {
  const auto found = stray_ends_.find({entry.type(), entry.address});
  if (found == stray_ends_.end()) return;
  const StrayEnd stray = found->second;
  stray_ends_.erase(found);
  const std::uint64_t early_by = event.tsc - std::min(event.tsc, stray.tsc);
  // Two ends on one tick may have been taken the wrong way round.
  const bool is_swapped = early_by == 0 && stray.previous_end_tsc == stray.tsc;
  if ((stray.thread == event.thread && !is_swapped) || scale_.ns(early_by) > kLongestTurnNs) return;
  if (stray.previous_end_tsc == kHiddenByGap && early_by != 0) return;
  needs_the_past_ = true;
  if (stray.is_guess) return;
  if (early_by != 0) {
    entry.doubt = model::Doubt::early_end;
    has_doubts_ = has_early_ends_ = true;
  }
  // The end may as well be a second one of the last life, or follow a begin that was filtered out.
  if (early_by != 0 && (gaps_.has_changes() || streams_.has_cleared() ||
                        early_by > stray.tsc - std::min(stray.tsc, stray.previous_end_tsc))) {
    return;
  }
  close(entry, model::Outcome::cut, event);
  entry.state = State::overtaken;
  entry.shown_id = {};
  cell.ended_tsc = event.tsc;
}

}  // namespace shmtrace::core
