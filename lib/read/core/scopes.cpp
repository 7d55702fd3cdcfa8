#include "read/core/scopes.hpp"

#include <algorithm>

namespace shmtrace::core {
namespace {

/// In the frame of a scope that is around nothing. No frame has an odd address.
constexpr std::uint64_t kLeftMark = 1;
/// An end is looked for among this many of the innermost scopes.
constexpr std::size_t kMostLeftAtOnce = 256;

std::uint64_t frame_of(const model::Event& begin) noexcept {
  return begin.payload_words != 0 ? begin.payload[begin.payload_words - 1] : kLeftMark;
}

/// Stacks grow downwards. One address with another return address is a later call's frame.
bool can_be_around(std::uint64_t outer, std::uint64_t inner) noexcept {
  constexpr std::uint64_t kAddress = (std::uint64_t{1} << SHMTRACE_FRAME_BITS) - 1;
  return outer == inner || (outer & kAddress) > (inner & kAddress);
}

/// Drops the innermost item that `is_it`, with those inside it. False if there is none.
template <class Item, class IsIt>
bool pop_through(std::vector<Item>& stack, IsIt is_it) {
  const auto last = stack.rbegin() + std::min(std::ssize(stack), std::ptrdiff_t{kMostLeftAtOnce});
  const auto found = std::find_if(stack.rbegin(), last, is_it);
  if (found == last) return false;
  stack.erase(found.base() - 1, stack.end());
  return true;
}

/// `later` are the items that follow the begin in its lane.
bool is_left(const model::Event& begin, std::span<const SortedLane::Item> later,
             const std::uint64_t* words, model::Schema& schema, bool is_finished) {
  bool is_in_doubt = false;  // Only its own end clears it, as after a switch of stacks.
  std::vector<std::uint64_t> inner;
  for (const SortedLane::Item& item : later.first(std::min(later.size(), kReorderWindow))) {
    const std::uint64_t* record = words + item.offset;
    if (!model::is_event(record[0])) return is_in_doubt;  // The end may be lost.
    if (item.stream != begin.thread->index) return true;
    const model::Tracepoint& tracepoint =
        schema.of_record(begin.thread->process, model::record_id(record[0]));
    const std::size_t length = abi::record_words(record[0]);
    if (tracepoint.form != catalog::Form::scope || length < 3) continue;
    const std::uint64_t object = record[2];
    const bool is_end = tracepoint.role == catalog::Role::ends;
    if (object == begin.object) return !is_end || tracepoint.type != begin.tracepoint->type;
    if (is_end) {
      is_in_doubt |= !pop_through(inner, [&](std::uint64_t each) { return each == object; });
    } else {
      is_in_doubt |= !can_be_around(frame_of(begin), record[length - 1]);
      inner.push_back(object);
    }
  }
  return is_in_doubt || (is_finished && later.size() < kReorderWindow);
}

}  // namespace

std::vector<ScopeStacks::Open>& ScopeStacks::stack_of(const model::Stream& thread) {
  if (thread.index >= stacks_.size()) stacks_.resize(thread.index + 1);
  return stacks_[thread.index];
}

const model::Life* ScopeStacks::around(const model::Event& begin) {
  const std::uint64_t frame = frame_of(begin) & ~kLeftMark;
  std::vector<Open>& stack = stack_of(*begin.thread);
  for (; !stack.empty(); stack.pop_back()) {
    const Open& top = stack.back();
    if (top.life->id == top.id && top.life->outcome == model::Outcome::open &&
        top.life->address != begin.object && can_be_around(top.frame, frame)) {
      return top.life;
    }
  }
  return nullptr;
}

void ScopeStacks::begin(const model::Event& event) {
  constexpr std::ptrdiff_t kDeepest = 1 << 18;
  if ((frame_of(event) & kLeftMark) != 0) return;
  std::vector<Open>& stack = stack_of(*event.thread);
  if (std::ssize(stack) == kDeepest) stack.erase(stack.begin(), stack.begin() + kDeepest / 2);
  stack.push_back({event.life, event.id, frame_of(event)});
}

void ScopeStacks::end(const model::Event& event) {
  pop_through(stack_of(*event.thread), [&](const Open& each) { return each.id == event.id; });
}

std::uint64_t ScopeStacks::take_number(std::uint32_t process) {
  if (process >= next_numbers_.size()) next_numbers_.resize(process + 1);
  return next_numbers_[process]++;
}

void mark_left_scopes(std::span<model::Event> events, const SortedLane& lane, model::Schema& schema,
                      bool is_live) {
  // Where a process is running or has crashed, scopes without an end are those that it is in.
  const bool is_finished =
      !is_live && schema.info_of(events[0].thread->process).state == model::RunState::exited;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const model::Event& event = events[i];
    if (event.tracepoint->form == catalog::Form::scope &&
        event.tracepoint->role == catalog::Role::begins && event.payload_words != 0 &&
        is_left(event, lane.waiting().subspan(i + 1), lane.words(), schema, is_finished)) {
      // The batch's own copy.
      const_cast<std::uint64_t&>(event.payload[event.payload_words - 1]) |= kLeftMark;
    }
  }
}

}  // namespace shmtrace::core
