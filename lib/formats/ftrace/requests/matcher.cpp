#include "formats/ftrace/requests/matcher.hpp"

namespace shmtrace::ftrace {
namespace {

using Action = RequestEvent::Action;
using catalog::Role;

constexpr std::size_t kPosition = 3;

}  // namespace

RequestMatcher::Match RequestMatcher::take(const RequestEvent& event) {
  // Only a trace without completions has more. What is forgotten stays open.
  constexpr std::size_t kMostOpen = 1 << 18;
  if (open_.size() >= kMostOpen) open_.clear();
  const Match match = event.action <= Action::issued ? send(event) : come_back(event);
  return match.request < left_out_.size() && left_out_[match.request] ? Match{} : match;
}

bool RequestMatcher::is_early(const RequestEvent& event) const {
  const auto found = open_.find(event.key);
  const bool is_issued = found != open_.end() && found->second.last == Action::issued;
  return event.action <= Action::issued ? is_issued : !is_issued;
}

void RequestMatcher::leave_out(std::uint64_t number) {
  if (number >= left_out_.size()) left_out_.resize(number + 1);
  left_out_[number] = true;
}

/// Requests that waited inside the range of this one have become part of it. It takes over the
/// oldest, whose start may have moved.
void RequestMatcher::absorb_merged(const RequestEvent& event) {
  RequestEvent::Key end = event.key;
  end[kPosition] += std::min(event.length.value_or(0), UINT64_MAX - end[kPosition]);
  std::optional<Request> oldest;
  for (auto each = open_.lower_bound(event.key); each != open_.end() && each->first < end;) {
    const Request request = each->second;
    const bool is_inside = request.length <= end[kPosition] - each->first[kPosition];
    if (request.last != Action::queued || request.twins != 0 || !is_inside) {
      if (each++->first == event.key) return;
      continue;
    }
    each = open_.erase(each);
    const bool is_older = !oldest || request.number < oldest->number;
    if (oldest) leave_out(is_older ? oldest->number : request.number);
    if (is_older) oldest = request;
  }
  if (oldest) open_.emplace(event.key, *oldest);
}

/// Nothing says which of the two completes first, so neither gets a latency.
RequestMatcher::Match RequestMatcher::add_twin(Request& request, const RequestEvent& event) {
  if (request.twins == 0) {
    leave_out(request.number);
    request.twins = 1;
    ++twins_;
    request.waiting_twins = request.last != Action::issued ? 1 : 0;
  }
  if (event.action == Action::issued && request.waiting_twins != 0) {
    --request.waiting_twins;
  } else if (event.action == Action::issued || request.last != Action::requeued) {
    request.waiting_twins += event.action == Action::queued ? 1 : 0;
    ++request.twins;
    ++twins_;
  }
  request.last = event.action;
  return {};
}

RequestMatcher::Match RequestMatcher::send(const RequestEvent& event) {
  if (event.action == Action::issued && event.length) absorb_merged(event);
  const auto [found, is_new] = open_.try_emplace(event.key);
  Request& request = found->second;
  const bool goes_on = request.last > Action::issued ||
                       (request.last == Action::queued && event.action == Action::issued);
  if (!is_new && request.twins == 0 && goes_on) {
    request.last = event.action;
    request.length = event.length.value_or(0);
    return {Role::step, request.number};
  }
  if (!is_new && event.length && !is_doubtful(request)) return add_twin(request, event);
  // Under the number of one whose end is missing, it shows the tracker that this one is over.
  const std::uint64_t number = is_new || request.twins != 0 ? ++count_ : request.number;
  request = {number, event.tsc, event.length.value_or(0), event.action};
  return {Role::begins, number};
}

RequestMatcher::Match RequestMatcher::come_back(const RequestEvent& event) {
  const bool is_completed = event.action == Action::completed;
  const auto found = open_.find(event.key);
  if (found == open_.end()) {
    // A write that needed a flush completes again, with no sectors, when that is done.
    if (!is_completed || event.length == 0U) return {};
    return {Role::ends, ++count_};
  }
  Request request = found->second;
  found->second.last = event.action;
  if (request.twins != 0) {
    if (!is_completed) ++found->second.waiting_twins;
    if (is_completed && --found->second.twins == 0) open_.erase(found);
    return {};
  }
  if (!is_completed) return {Role::step, request.number};
  const std::uint64_t done = event.length.value_or(0);
  if (done == 0 && request.length != 0) {
    found->second.last = request.last;
    return {};
  }
  open_.erase(found);
  if (done >= request.length) return {Role::ends, request.number};
  RequestEvent::Key rest = event.key;
  rest[kPosition] += done;
  request.length -= done;
  request.last = Action::completed;
  if (!open_.emplace(rest, request).second) {
    leave_out(request.number);
    add_twin(open_[rest], {Action::issued, rest, request.length, event.tsc});
  }
  return {Role::step, request.number};
}

}  // namespace shmtrace::ftrace
