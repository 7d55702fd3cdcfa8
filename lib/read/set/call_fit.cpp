#include "read/set/call_fit.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>
#include <utility>

namespace shmtrace::set {
namespace {

constexpr double kMostCallDrift = 1e-3;
constexpr std::size_t kVoters = 64;
constexpr std::size_t kLeastCalls = 8;

using Spans = std::span<const CallSpan* const>;
using Range = std::pair<Ns, Ns>;

/// One side's spans, by key and then by time.
class SpanIndex {
 public:
  explicit SpanIndex(const std::vector<CallSpan>& spans) {
    for (const CallSpan& span : spans) sorted_.push_back(&span);
    std::ranges::sort(sorted_, {}, [](const CallSpan* each) {
      return std::tuple(each->key, each->is_parent, each->begin);
    });
  }

  /// Those that could be the parent or the child of one of the other side's.
  [[nodiscard]] Spans partners_of(const CallSpan& other) const {
    const auto kind_of = [](const CallSpan* each) { return std::pair(each->key, each->is_parent); };
    const std::pair wanted(other.key, !other.is_parent);
    return {std::ranges::lower_bound(sorted_, wanted, {}, kind_of),
            std::ranges::upper_bound(sorted_, wanted, {}, kind_of)};
  }

  /// The first few of those that may overlap a stretch of this side's time.
  [[nodiscard]] Spans partners_in(const CallSpan& other, Ns from, Ns until) const {
    constexpr std::ptrdiff_t kMost = 16;
    const Spans all = partners_of(other);
    auto first = std::ranges::lower_bound(all, from, {}, &CallSpan::begin);
    // Several processes of one host may have had the id in flight at once.
    for (int back = 0; back < 2 && first != all.begin(); ++back) --first;
    const auto last = std::ranges::upper_bound(first, all.end(), until, {}, &CallSpan::begin);
    return {first, first + std::min(last - first, kMost)};
  }

 private:
  std::vector<const CallSpan*> sorted_;
};

/// For one to lie within the other, the correction is at least `least` at the one time, and at most
/// `most` at the other.
struct Containment {
  Ns least_at;
  Ns least;
  Ns most_at;
  Ns most;

  Containment(const CallSpan& mine, const CallSpan& theirs)
      : least_at(mine.is_parent ? mine.end : mine.begin),
        least((mine.is_parent ? theirs.end : theirs.begin) - least_at),
        most_at(mine.is_parent ? mine.begin : mine.end),
        most((mine.is_parent ? theirs.begin : theirs.end) - most_at) {}

  [[nodiscard]] bool holds(const Correction& by) const {
    return by.at(least_at) >= least && by.at(most_at) <= most;
  }
  [[nodiscard]] bool may_hold(const ClockFit& fit) const {
    return fit.range_at(least_at).second >= least && fit.range_at(most_at).first <= most &&
           least <= most + kMostCallDrift * std::abs(most_at - least_at);
  }
  void apply(ClockFit& fit) const {
    fit.at_least(least_at, least);
    fit.at_most(most_at, most);
  }
};

/// The same, of the child's begin alone.
Containment of_begin(CallSpan mine, CallSpan theirs) {
  CallSpan& child = mine.is_parent ? theirs : mine;
  child.end = child.begin;
  return {mine, theirs};
}

struct Trial {
  Correction correction;
  ClockFit bounds;
  std::size_t matched = 0;
  std::size_t possible = 0;  ///< Those that should match, where the two traces overlap.

  [[nodiscard]] double missed_share() const {
    return 1 - static_cast<double>(matched) / static_cast<double>(std::max(possible, matched));
  }
};

class CallFitter {
 public:
  CallFitter(const std::vector<CallSpan>& mine, const std::vector<CallSpan>& theirs)
      : my_index_(mine), their_index_(theirs) {
    for (const CallSpan& span : mine) {
      if (!their_index_.partners_of(span).empty()) mine_.push_back(&span);
    }
    for (const CallSpan& span : theirs) {
      if (!my_index_.partners_of(span).empty()) theirs_.push_back(&span);
    }
    std::ranges::sort(mine_, {}, &CallSpan::begin);
    std::ranges::sort(theirs_, {}, &CallSpan::begin);
  }

  [[nodiscard]] std::size_t size() const noexcept { return mine_.size(); }
  [[nodiscard]] Ns time_of(std::size_t index) const { return mine_[index]->begin; }

  /// The corrections at span `centre` that most of its neighbours agree on, and the runners-up.
  [[nodiscard]] std::vector<Range> vote(std::size_t centre, Ns reach) const {
    constexpr int kWinners = 3;
    std::vector<std::pair<Ns, int>> edges;  // A range opens with -1, so that it sorts first.
    const std::size_t first = centre - std::min(centre, kVoters / 2);
    for (const CallSpan* voter : Spans(mine_).subspan(first, std::min(kVoters, size() - first))) {
      const Ns slack =
          kMostCallDrift * (std::abs(voter->begin - time_of(centre)) + voter->end - voter->begin);
      for (const CallSpan* partner : their_index_.partners_of(*voter)) {
        const Containment needs(*voter, *partner);
        if (std::abs(needs.least) > reach || needs.least > needs.most + 2 * slack) continue;
        edges.insert(edges.end(), {{needs.least - slack, -1}, {needs.most + slack, 1}});
      }
    }
    std::ranges::sort(edges);
    std::vector<int> votes;  // From each edge to the next.
    for (const auto& [at, step] : edges) votes.push_back((votes.empty() ? 0 : votes.back()) - step);
    std::vector<Range> winners;
    for (int round = 0; round < kWinners && !votes.empty(); ++round) {
      auto from = std::ranges::max_element(votes);
      const int peak = *from;
      if (peak == 0) break;
      // A false vote may have raised one edge of the true range, so take all of the hill.
      auto until = from;
      while (from != votes.begin() && 2 * from[-1] > peak) --from;
      while (2 * *until > peak) ++until;
      winners.emplace_back(edges[from - votes.begin()].first, edges[until - votes.begin()].first);
      std::fill(from, until, 0);
    }
    return winners;
  }

  /// Works outwards from `centre`, so that the drift is known by the time it matters.
  [[nodiscard]] std::optional<Trial> follow(std::size_t centre, const Range& seed) const {
    const auto half = static_cast<double>(seed.second - seed.first) / 2;
    ClockFit fit(time_of(centre), seed.first + half, half, kMostCallDrift);
    constexpr double kAnyOffsetNs = 1e12;
    ClockFit by_begins(time_of(centre), seed.first + half, kAnyOffsetNs, kMostCallDrift);
    // The second round takes those that had several partners while the fit was still wide.
    for (int round = 0; round < 2; ++round) {
      for (std::size_t step = 0; step <= std::max(centre, size() - centre); ++step) {
        if (step <= centre) narrow(*mine_[centre - step], fit, by_begins);
        if (step != 0 && centre + step < size()) narrow(*mine_[centre + step], fit, by_begins);
      }
    }
    Trial trial{fit.middle(), fit};
    // A child that outlasts its parent shows that the ends bound nothing.
    if (score(trial) != 0 && !by_begins.is_empty()) trial.bounds = by_begins;
    return trial.matched != 0 ? std::optional(trial) : std::nullopt;
  }

 private:
  /// Only a pair that is each other's only choice is sure.
  void narrow(const CallSpan& span, ClockFit& fit, ClockFit& by_begins) const {
    const auto [least, most] = fit.range_at(span.begin);
    const CallSpan* partner = nullptr;
    for (const CallSpan* each :
         their_index_.partners_in(span, span.begin + least, span.end + most)) {
      if (!Containment(span, *each).may_hold(fit)) continue;
      if (std::exchange(partner, each) != nullptr) return;
    }
    if (partner == nullptr) return;
    for (const CallSpan* rival :
         my_index_.partners_in(*partner, partner->begin - most, partner->end - least)) {
      if (rival != &span && Containment(*rival, *partner).may_hold(fit)) return;
    }
    ClockFit rest = fit;
    Containment(span, *partner).apply(rest);
    if (rest.is_empty()) return;
    fit = std::move(rest);
    of_begin(span, *partner).apply(by_begins);
  }

  /// Returns how many children begin within a parent and end after it.
  std::size_t score(Trial& trial) const {
    const Correction& by = trial.correction;
    const Ns from = std::max(by.applied(mine_.front()->begin), theirs_.front()->begin);
    const Ns until = std::min(by.applied(mine_.back()->end), theirs_.back()->end);
    std::size_t overhangs = 0;
    std::size_t mine = 0;
    for (const CallSpan* span : mine_) {
      const Spans partners =
          their_index_.partners_in(*span, by.applied(span->begin), by.applied(span->end));
      const bool is_matched = std::ranges::any_of(
          partners, [&](const CallSpan* each) { return Containment(*span, *each).holds(by); });
      trial.matched += is_matched ? 1 : 0;
      mine += by.applied(span->end) >= from && by.applied(span->begin) <= until ? 1 : 0;
      overhangs += !is_matched && std::ranges::any_of(partners, [&](const CallSpan* each) {
        return of_begin(*span, *each).holds(by);
      });
    }
    const auto theirs = std::ranges::count_if(
        theirs_, [&](const CallSpan* each) { return each->end >= from && each->begin <= until; });
    trial.possible = std::min(mine, static_cast<std::size_t>(theirs));
    return overhangs;
  }

  SpanIndex my_index_;
  SpanIndex their_index_;
  std::vector<const CallSpan*> mine_;  ///< Those whose id the other side has, by time.
  std::vector<const CallSpan*> theirs_;
};

bool is_convincing(const Trial& trial, std::size_t calls) {
  if (trial.matched == calls && trial.bounds.allows_none()) return true;
  // A few calls at the very edge of two unrelated traces may fit by chance.
  return trial.matched >= std::max(kLeastCalls, calls / 100) && trial.missed_share() <= 0.5;
}

}  // namespace

CallFit fit_calls(const std::vector<CallSpan>& mine, const std::vector<CallSpan>& theirs,
                  bool has_wall_clock) {
  using Verdict = CallFit::Verdict;
  const CallFitter fitter(mine, theirs);
  if (fitter.size() == 0) return {Verdict::no_common_id};
  std::vector<Trial> trials;
  bool has_votes = false;
  for (const std::size_t tenths : {5, 1, 9}) {
    const std::size_t centre = fitter.size() * tenths / 10;
    for (const Range& seed : fitter.vote(centre, has_wall_clock ? kMostWallErrorNs : HUGE_VALL)) {
      has_votes = true;
      const bool is_known = std::ranges::any_of(trials, [&](const Trial& each) {
        const Ns found = each.correction.at(fitter.time_of(centre));
        return seed.first <= found && found <= seed.second;
      });
      std::optional<Trial> trial = is_known ? std::nullopt : fitter.follow(centre, seed);
      if (trial && is_convincing(*trial, fitter.size())) trials.push_back(std::move(*trial));
    }
  }
  if (trials.empty())
    return {has_votes || !has_wall_clock ? Verdict::no_offset_fits : Verdict::too_far_apart};

  std::ranges::stable_sort(trials, {}, &Trial::missed_share);
  const Trial& best = trials[0];
  for (const Trial& rival : std::span(trials).subspan(1)) {
    const auto [least, most] = best.bounds.range_at(rival.correction.anchor);
    const auto [rivals_least, rivals_most] = rival.bounds.range_at(rival.correction.anchor);
    const double margin = 3 / static_cast<double>(rival.matched);
    if ((rivals_most < least || rivals_least > most) &&
        rival.missed_share() <= 2 * best.missed_share() + margin) {
      return {Verdict::several_offsets_fit};
    }
  }
  return {Verdict::fitted, best.correction, best.bounds};
}

}  // namespace shmtrace::set
