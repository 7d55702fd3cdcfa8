#include "read/set/alignment.hpp"

#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "base/setting.hpp"
#include "base/units.hpp"
#include "read/set/call_fit.hpp"
#include "read/set/first_events.hpp"
#include "read/set/wire_join.hpp"

namespace shmtrace::set {
namespace {

using model::Alignment;

/// How one counter's base time becomes another's.
struct Bridge {
  Correction correction;
  Ns error_ns = 0;
  bool is_same_counter = false;
};

/// The processes that read one counter, and are moved as one.
struct Counter {
  std::vector<std::uint32_t> processes = {};
  std::optional<std::uint32_t> circle = {};  ///< Once it is placed.
  Correction correction = {};
  Alignment alignment = Alignment::none;
  std::optional<Ns> error_ns = 0;  ///< Against the first of its circle.
  std::uint32_t same_as = 0;       ///< The first counter that turned out to be this one.
  std::optional<std::vector<CallSpan>> spans = {};
  std::string trouble = {};  ///< Why it could not be fitted to one that it seems to talk to.
};

std::string why_unfitted(CallFit::Verdict verdict, const std::string& other) {
  switch (verdict) {
    case CallFit::Verdict::too_far_apart:
      return fmt::format(
          "by the wall clocks, its calls are over {} from those with their ids in {}, "
          "so the two seem to be of unrelated runs",
          format_duration(static_cast<std::uint64_t>(kMostWallErrorNs)), other);
    case CallFit::Verdict::no_offset_fits:
      return "no offset puts its calls and those of " + other +
             " within one another, so the two seem to be of unrelated runs";
    case CallFit::Verdict::several_offsets_fit:
      return "its calls fit those of " + other + " at several offsets, as their ids repeat";
    default:
      return "";
  }
}

class Aligner {
 public:
  Aligner(const core::TraceSet& traces, const core::Query& query, const GivenOffsets& given)
      : traces_(traces),
        query_(query),
        clocks_(base_clocks(traces)),
        counters_(2 * clocks_.size()) {
    for (model::Source* each : traces.sources())
      parent_types_.merge(remote_parent_types(each->info()));
    // Another host name may mean a container, or a machine that was cloned or started alongside.
    std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> first_of_host;
    for (std::uint32_t process = 0; process < clocks_.size(); ++process) {
      const auto offset = given.find(process);
      const std::pair host(clocks_[process].counter,
                           parent_types_.empty() ? "" : info(process).process.host);
      const std::size_t index = offset != given.end()
                                    ? clocks_.size() + process
                                    : first_of_host.try_emplace(host, process).first->second;
      counter_of_.push_back(static_cast<std::uint32_t>(index));
      Counter& counter = counters_[index];
      counter.processes.push_back(process);
      counter.alignment = clocks_[process].alignment;
      counter.same_as = counter_of_.back();
      if (offset == given.end()) continue;
      counter.correction.offset = static_cast<Ns>(offset->second);
      counter.alignment = Alignment::given;
      counter.error_ns.reset();
      counter.circle = 0;
    }
  }

  std::uint64_t run() {
    join_wires();
    std::deque<std::uint32_t> placed;
    for (std::uint32_t index = 0; index < counters_.size(); ++index) {
      if (counters_[index].circle) placed.push_back(index);
    }
    for (std::uint32_t index = 0; index < clocks_.size(); ++index) {
      if (!counters_[index].circle && !counters_[index].processes.empty()) {
        counters_[index].circle = index;
        placed.push_front(index);
        if (index != 0) warn_of(counters_[index]);
      }
      for (; !placed.empty(); placed.pop_front()) place_neighbours(placed.front(), placed);
    }
    return write_placements();
  }

 private:
  [[nodiscard]] model::Source& source(std::uint32_t process) const {
    return *traces_.sources()[process];
  }
  [[nodiscard]] model::TraceInfo& info(std::uint32_t process) const {
    return source(process).info();
  }
  [[nodiscard]] Ns start(std::uint32_t process) const {
    return clocks_[process].of(start_of(source(process)).value_or(clocks_[process].tsc));
  }

  void join_wires() {
    std::map<std::uint32_t, WireSide> hosts;
    const auto count = std::ranges::count_if(
        traces_.sources(), [](model::Source* each) { return each->info().rules->wire != nullptr; });
    for (std::uint32_t process = 0; process < clocks_.size() && count > 1; ++process) {
      if (info(process).rules->wire == nullptr) continue;
      WireSide commands = read_commands(source(process), query_);
      if (!commands.runs.empty()) hosts.emplace(process, std::move(commands));
    }
    for (std::uint32_t target = 0; target < clocks_.size(); ++target) {
      if (info(target).rules->wire != nullptr && hosts.size() > hosts.count(target))
        join_target(target, hosts);
    }
  }

  void join_target(std::uint32_t target, std::map<std::uint32_t, WireSide>& hosts) {
    WireSide requests = read_requests(source(target), query_);
    if (requests.runs.empty()) return;
    Ns last = 0;
    for (const WireRun& run : requests.runs)
      last = std::max(last, clocks_[target].of(run.messages.back().begin_tsc));
    std::vector<model::JoinedParent> joined;
    for (auto& [host, commands] : hosts) {
      if (host == target) continue;
      const std::optional<ClockFit> fit =
          join_wire({host, commands, clocks_[host]}, {target, requests, clocks_[target]}, joined);
      if (!fit) continue;
      const Bridge bridge = bridge_of(fit->middle(), *fit, target, host, last);
      bridges_.try_emplace({counter_of_[target], counter_of_[host]}, bridge);
      bridges_.try_emplace(
          {counter_of_[host], counter_of_[target]},
          Bridge{bridge.correction.inverse(), bridge.error_ns, bridge.is_same_counter});
    }
    if (joined.empty()) {
      source(target).problems().warn(fmt::format(
          "no request of {} could be joined to a command of {}: the traces are of unrelated runs, "
          "or share fewer than 100 commands; {}",
          info(target).path, hosts.size() == 1 ? info(hosts.begin()->first).path : "any host",
          info(target).rules->wire->how_to_enable));
    }
    joins_[target] = {requests.record_id, std::move(joined)};
  }

  /// Counters that have run since two boots do not agree within microseconds by chance.
  [[nodiscard]] Bridge bridge_of(const Correction& chosen, const ClockFit& bounds,
                                 std::uint32_t mine, std::uint32_t theirs, Ns last) const {
    const BaseClock& a = clocks_[mine];
    const BaseClock& b = clocks_[theirs];
    if (a.tsc == b.tsc && a.ns == b.ns && a.ns_per_tick == b.ns_per_tick && bounds.allows_none())
      return {{}, 0, true};
    return {chosen, bounds.error_of(chosen, start(mine), last)};
  }

  const std::vector<CallSpan>& spans_of(Counter& counter) {
    if (counter.spans) return *counter.spans;
    std::vector<CallSpan>& spans = counter.spans.emplace();
    for (const std::uint32_t process : counter.processes)
      read_call_spans(source(process), query_, clocks_[process], parent_types_, spans);
    return spans;
  }

  /// For processes that have clock pairs.
  [[nodiscard]] bool ran_together(const Counter& a, const Counter& b) const {
    const auto began_before_end = [&](const Counter& early, const Counter& late) {
      std::uint64_t first_ns = UINT64_MAX;
      for (const std::uint32_t each : early.processes)
        first_ns = std::min(first_ns, info(each).clock_pairs.front().wall_ns);
      return std::ranges::any_of(late.processes, [&](std::uint32_t each) {
        return info(each).clock_pairs.back().wall_ns >= first_ns;
      });
    };
    return began_before_end(a, b) && began_before_end(b, a);
  }

  std::optional<Bridge> find_bridge(std::uint32_t from, std::uint32_t to) {
    if (const auto joined = bridges_.find({from, to}); joined != bridges_.end())
      return joined->second;
    if (parent_types_.empty()) return std::nullopt;
    Counter& mine = counters_[from];
    Counter& theirs = counters_[to];
    const bool has_wall_clock = !info(mine.processes[0]).clock_pairs.empty() &&
                                !info(theirs.processes[0]).clock_pairs.empty();
    const bool seems_one_boot =
        clocks_[mine.processes[0]].counter == clocks_[theirs.processes[0]].counter &&
        theirs.alignment != Alignment::given;
    const Bridge none{{}, 0, true};
    if (seems_one_boot && !ran_together(mine, theirs)) return none;
    const std::vector<CallSpan>& spans = spans_of(mine);
    const CallFit fit = fit_calls(spans, spans_of(theirs), has_wall_clock);
    if (fit.bounds) {
      return bridge_of(fit.correction, *fit.bounds, mine.processes[0], theirs.processes[0],
                       std::ranges::max(spans, {}, &CallSpan::end).end);
    }
    if (seems_one_boot) return none;
    if (mine.trouble.empty())
      mine.trouble = why_unfitted(fit.verdict, info(theirs.processes[0]).path);
    return std::nullopt;
  }

  void place_neighbours(std::uint32_t known, std::deque<std::uint32_t>& placed) {
    const Counter& anchor = counters_[known];
    for (std::uint32_t index = 0; index < counters_.size(); ++index) {
      Counter& counter = counters_[index];
      if (counter.circle || counter.processes.empty()) continue;
      const std::optional<Bridge> bridge = find_bridge(index, known);
      if (!bridge) continue;
      counter.circle = anchor.circle;
      counter.correction = bridge->correction.then(anchor.correction);
      counter.error_ns =
          anchor.error_ns ? std::optional(*anchor.error_ns + bridge->error_ns) : std::nullopt;
      counter.alignment =
          bridge->is_same_counter || anchor.circle != 0U ? anchor.alignment : Alignment::fitted;
      if (bridge->is_same_counter) counter.same_as = anchor.same_as;
      placed.push_back(index);
    }
  }

  void warn_of(const Counter& counter) const {
    const model::TraceInfo& trace = info(counter.processes[0]);
    const bool has_wall_clock = counter.alignment == Alignment::wall_clock;
    source(0).problems().warn(fmt::format(
        "the clock of {} cannot be aligned with that of {}: {}. It is placed by {}, with an "
        "unknown "
        "error, and no object is linked between them; {} sets the offset",
        trace.path, info(0).path,
        !counter.trouble.empty() ? counter.trouble
                                 : "nothing shows them to be of one boot, and no call joins them",
        has_wall_clock ? "its wall clock" : "its ticks as they are",
        spelled(Setting::clock_offset)));
  }

  std::uint64_t write_placements() {
    struct Line {
      std::uint64_t from;
      Ns to;  ///< In the first process's ticks.
      Ns slope;
    };
    const Ns ns_per_tick = clocks_[0].ns_per_tick;
    std::vector<Line> lines;
    Ns multiple = 1;
    Ns earliest = 0;
    for (std::uint32_t process = 0; process < clocks_.size(); ++process) {
      const BaseClock& clock = clocks_[process];
      const Correction& correction = counters_[counter_of_[process]].correction;
      const bool is_unmoved = correction.offset == 0 && correction.drift == 0 && clock.tsc == 0 &&
                              clock.ns == 0 && clock.ns_per_tick == ns_per_tick;
      const std::uint64_t from = is_unmoved ? 0 : start_of(source(process)).value_or(clock.tsc);
      const Line& line =
          lines.emplace_back(Line{from, correction.applied(clock.of(from)) / ns_per_tick,
                                  clock.ns_per_tick / ns_per_tick * (1 + correction.drift)});
      multiple = std::max(multiple, std::ceil(1 / line.slope));
      // A second to spare, for events that are back-dated.
      if (!is_unmoved) earliest = std::min(earliest, line.to - kNsPerSecond / ns_per_tick);
      describe(process, clock.of(from));
    }
    const Ns rate = multiple * static_cast<Ns>(info(0).process.tsc_rate);
    for (std::uint32_t process = 0; process < clocks_.size(); ++process) {
      const Ns to = std::round((lines[process].to - std::floor(earliest)) * multiple);
      const Ns slope = std::ceil(lines[process].slope * multiple * model::ClockMap::kUnitSlope);
      if (rate > model::kMaxRate || to > INT64_MAX || slope > INT64_MAX) {
        throw Error("the clock of " + info(process).path + " is too far from that of " +
                    info(0).path + ", in rate or in time, for one timeline");
      }
      info(process).placement.clock = {lines[process].from, static_cast<std::uint64_t>(to),
                                       static_cast<std::uint64_t>(slope)};
    }
    for (auto& [process, join] : joins_) {
      info(process).placement.joined_record_id = join.first;
      info(process).placement.joined = std::move(join.second);
    }
    return static_cast<std::uint64_t>(rate);
  }

  void describe(std::uint32_t process, Ns start_ns) const {
    const Counter& counter = counters_[counter_of_[process]];
    model::Placement& placement = info(process).placement;
    const bool is_sibling = counter.alignment == Alignment::reference && process != 0;
    placement.alignment = is_sibling ? Alignment::same_counter : counter.alignment;
    placement.offset_ns =
        std::llround(std::clamp<Ns>(counter.correction.at(start_ns), -9e18L, 9e18L));
    placement.drift_ppm = static_cast<double>(counter.correction.drift * 1e6L);
    placement.counter = counter.same_as;
    placement.circle = counter.circle.value_or(0);
    placement.error_in_circle_ns.reset();
    if (counter.error_ns) placement.error_in_circle_ns = std::llround(std::ceil(*counter.error_ns));
    placement.error_ns = placement.circle == 0 ? placement.error_in_circle_ns : std::nullopt;
  }

  const core::TraceSet& traces_;
  const core::Query& query_;
  std::vector<BaseClock> clocks_;
  /// By the first process that reads each; then one for each process, if it has a given offset.
  std::vector<Counter> counters_;
  std::vector<std::uint32_t> counter_of_;
  std::set<std::string> parent_types_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Bridge> bridges_;
  /// By target. They are kept out of its placement while it may still be read alone.
  std::map<std::uint32_t, std::pair<std::uint32_t, std::vector<model::JoinedParent>>> joins_;
};

}  // namespace

std::uint64_t align(const core::TraceSet& traces, const core::Query& query,
                    const GivenOffsets& given) {
  return Aligner(traces, query, given).run();
}

}  // namespace shmtrace::set
