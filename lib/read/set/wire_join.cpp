#include "read/set/wire_join.hpp"

#include <algorithm>
#include <span>

namespace shmtrace::set {
namespace {

constexpr std::size_t kKeysInARow = 4;
/// Fewer pairs than this could fit one clock by chance.
constexpr std::size_t kLeastFirstPairs = 100;
constexpr Ns kToleranceNs = 1000;
/// The stated rates are rounded, and BaseClock may have taken one for the other.
constexpr double kMostWireDrift = 0.02;

struct Candidate {
  WireRun* commands;
  WireRun* requests;
  std::size_t first_command;
  std::size_t first_request;
  std::size_t pairs;
};

/// Calls `found(i, j)` wherever a row of keys from i, near the start of `starting`, is at j in
/// `other`. Two runs that overlap do so from the start of one.
template <class Found>
void find_rows(std::span<const Message> starting, std::span<const Message> other, Found found) {
  constexpr int kRows = 8;  // A message in one row may lack its key on the other side.
  std::size_t at = 0;
  for (int row = 0; row < kRows; ++row, at += kKeysInARow) {
    const auto rest = starting.subspan(at);
    const auto first =
        std::search_n(rest.begin(), rest.end(), kKeysInARow, 0U,
                      [](const Message& each, auto none) { return each.key != none; });
    if (first == rest.end()) return;
    at += static_cast<std::size_t>(first - rest.begin());
    const auto keyed = starting.subspan(at, kKeysInARow);
    for (std::size_t j = 0; j + kKeysInARow <= other.size(); ++j) {
      if (other[j].key == starting[at].key &&
          std::ranges::equal(keyed, other.subspan(j, kKeysInARow), {}, &Message::key,
                             &Message::key))
        found(at, j);
    }
  }
}

void add_candidates(WireRun& commands, WireRun& requests, std::vector<Candidate>& candidates) {
  if (requests.queue && requests.queue != commands.queue) return;
  std::vector<std::ptrdiff_t> shifts;
  if (requests.queue) shifts.push_back(0);
  const auto add = [&](std::size_t request, std::size_t command) {
    shifts.push_back(static_cast<std::ptrdiff_t>(command - request));
  };
  find_rows(requests.messages, commands.messages, add);
  find_rows(commands.messages, requests.messages, [&](std::size_t i, std::size_t j) { add(j, i); });
  std::ranges::sort(shifts);
  shifts.erase(std::unique(shifts.begin(), shifts.end()), shifts.end());
  for (const std::ptrdiff_t shift : shifts) {
    const auto command = static_cast<std::size_t>(std::max<std::ptrdiff_t>(shift, 0));
    const auto request = static_cast<std::size_t>(std::max<std::ptrdiff_t>(-shift, 0));
    candidates.push_back(
        {&commands, &requests, command, request,
         std::min(commands.messages.size() - command, requests.messages.size() - request)});
  }
}

bool is_taken(const WireRun& run, std::size_t first, std::size_t count) {
  return std::ranges::any_of(run.taken, [&](const auto& range) {
    return range.first < first + count && first < range.second;
  });
}

/// What is left of `fit` with these pairs. A wrong candidate mostly fails within a few of them.
std::optional<ClockFit> narrowed(std::optional<ClockFit> fit, const Candidate& candidate,
                                 const WireEnd& host, const WireEnd& target) {
  constexpr double kLongestFlightNs = 1e11;
  for (std::size_t i = 0; i < candidate.pairs; ++i) {
    const Message& command = candidate.commands->messages[candidate.first_command + i];
    const Message& request = candidate.requests->messages[candidate.first_request + i];
    if (command.key != request.key && command.key != 0 && request.key != 0) return std::nullopt;
    const Ns arrival = target.clock.of(request.begin_tsc);
    const Ns least = host.clock.of(command.begin_tsc) - arrival;
    if (!fit) fit.emplace(arrival, least, kLongestFlightNs, kMostWireDrift);
    fit->at_least(arrival, least - kToleranceNs);
    if (command.answer_tsc != 0 && request.answer_tsc != 0) {
      const Ns reply = target.clock.of(request.answer_tsc);
      fit->at_most(reply, host.clock.of(command.answer_tsc) - reply + kToleranceNs);
    }
    if (fit->is_empty()) return std::nullopt;
  }
  return fit;
}

void accept(const Candidate& candidate, const WireEnd& host,
            std::vector<model::JoinedParent>& joined) {
  const auto& [commands, requests, first_command, first_request, pairs] = candidate;
  commands->taken.emplace_back(first_command, first_command + pairs);
  requests->taken.emplace_back(first_request, first_request + pairs);
  for (std::size_t i = 0; i < pairs; ++i) {
    const Message& command = commands->messages[first_command + i];
    const std::uint64_t number = requests->messages[first_request + i].number;
    if (number >= joined.size()) joined.resize(number + 1);
    joined[number] = {command.address, command.number, host.process, host.side.record_id};
  }
}

}  // namespace

std::optional<ClockFit> join_wire(const WireEnd& host, const WireEnd& target,
                                  std::vector<model::JoinedParent>& joined) {
  std::vector<Candidate> candidates;
  for (WireRun& commands : host.side.runs) {
    for (WireRun& requests : target.side.runs) add_candidates(commands, requests, candidates);
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::pairs);

  std::optional<ClockFit> fit;
  if (host.clock.counter == target.clock.counter) fit.emplace(target.clock.ns, 0, 1, 0);
  bool has_joined = false;
  for (const Candidate& each : candidates) {
    if (!has_joined && each.pairs < kLeastFirstPairs) break;
    if (is_taken(*each.commands, each.first_command, each.pairs) ||
        is_taken(*each.requests, each.first_request, each.pairs)) {
      continue;
    }
    std::optional<ClockFit> rest = narrowed(fit, each, host, target);
    if (!rest) continue;
    fit = std::move(rest);
    has_joined = true;
    accept(each, host, joined);
  }
  return has_joined ? fit : std::nullopt;
}

}  // namespace shmtrace::set
