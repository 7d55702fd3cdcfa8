#include "read/input/gap_search.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "model/address_map.hpp"
#include "read/core/merge.hpp"
#include "read/core/query.hpp"

namespace shmtrace::input {
namespace {

using catalog::Role;

/// The pauses between some events, as far as they can still be the longest since some time.
class LongestPauses {
 public:
  void add_event(std::uint64_t tsc) {
    constexpr std::size_t kMostCandidates = 1 << 16;
    if (last_tsc_ != 0 && tsc > last_tsc_) {
      while (!longest_.empty() && longest_.back().ticks() < tsc - last_tsc_) longest_.pop_back();
      if (longest_.size() == kMostCandidates) longest_.pop_front();
      longest_.push_back({last_tsc_, tsc});
    }
    last_tsc_ = std::max(last_tsc_, tsc);
  }

  [[nodiscard]] Interval since(std::uint64_t tsc) const {
    const auto found = std::ranges::upper_bound(longest_, tsc, {}, &Interval::until);
    return found != longest_.end() ? *found : Interval();
  }

 private:
  std::uint64_t last_tsc_ = 0;
  std::deque<Interval> longest_;
};

/// Gaps that do not lie within one another, by their start.
class GapSet {
 public:
  void add(const Interval& gap) {
    std::uint64_t& until = gaps_[gap.from];
    until = std::max(until, gap.until);
  }
  [[nodiscard]] bool overlaps(const Interval& span) const {
    const auto after = gaps_.lower_bound(span.until);
    return after != gaps_.begin() && std::prev(after)->second > span.from;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> gaps_;
};

struct Witness {
  Interval span;       ///< From the address's previous event.
  std::uint32_t lane;  ///< The one that lacks an event.
  std::uint32_t other_lane;
  const model::Tracepoint* tracepoint;
  Interval pause = {};
  Interval group_pause = {};
};

class GapSearch {
 public:
  GapSearch(const model::Schema& schema, const std::vector<WitnessRole>& roles, std::size_t lanes)
      : schema_(schema), roles_(roles), lanes_(lanes), types_(schema.types().size()) {
    findings_.lanes.resize(lanes);
    for (OfLane& lane : lanes_) lane.types.resize(types_.size());
    for (const model::Tracepoint& each : schema.tracepoints()) {
      if (each.type != model::kNoType && roles[each.id].can_witness)
        has_witnesses_[group_of(each)] = true;
    }
  }

  void take(const model::Event& event) {
    OfLane& lane = lanes_[event.thread->lane];
    if (event.kind == model::Kind::loss) return take_loss(lane, event);
    if (event.kind != model::Kind::tracepoint) return;
    const model::Tracepoint& tracepoint = *event.tracepoint;
    lane.pauses.add_event(event.tsc);
    if (tracepoint.type != model::kNoType && event.has_object) take_step(event);
    if (!has_witnesses_[group_of(tracepoint)]) return;
    lane.groups.resize(has_witnesses_.size());
    std::optional<OfGroup>& group = lane.groups[group_of(tracepoint)];
    (group ? *group : group.emplace()).pauses.add_event(event.tsc);
    if (!group->waiting.empty()) measure_waiting(lane, *group, event.tsc);
  }

  [[nodiscard]] GapFindings finish() && {
    std::ranges::stable_sort(witnesses_, {}, [](const Witness& each) { return each.span.ticks(); });
    for (const Witness& witness : witnesses_) {
      const OfType& type = types_[witness.tracepoint->type];
      if (type.has_begin && type.has_end && !is_explained(witness)) place(witness);
    }
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      LaneFindings& found = findings_.lanes[index];
      std::ranges::sort(found.gaps, {}, &Interval::from);
      for (std::size_t type = 0; type < types_.size(); ++type) {
        const OnLane& seen = lanes_[index].types[type];
        if (seen.is_seen) found.types |= abi::type_bit(schema_.types()[type].prefix);
        found.has_headless_object |= seen.has_headless_object && types_[type].has_begin;
      }
    }
    return std::move(findings_);
  }

 private:
  struct Address {
    AddressState state;
    std::uint64_t last_tsc = 0;
    std::uint32_t lane = 0;
  };
  struct OfType {
    model::AddressMap<Address> addresses;
    bool has_begin = false;
    bool has_end = false;
    bool migrates = false;
  };
  struct OnLane {
    bool is_seen = false;
    bool has_headless_object = false;
    std::uint64_t witnessed_from = 0;
  };
  struct OfGroup {
    LongestPauses pauses;
    std::vector<Witness> waiting;  ///< For the group's next event, which ends its pause.
  };
  struct OfLane {
    LongestPauses pauses;
    std::vector<std::optional<OfGroup>> groups;
    std::vector<OnLane> types;
    GapSet gaps;
  };

  static std::size_t group_of(const model::Tracepoint& tracepoint) noexcept {
    return std::min(tracepoint.group_number, catalog::kNoGroupNumber);
  }

  void take_loss(OfLane& lane, const model::Event& event) {
    const model::Loss loss = event.loss();
    lane.gaps.add({loss.from, loss.until});
    LaneFindings& found = findings_.lanes[event.thread->lane];
    found.thread = static_cast<const model::Thread&>(*event.thread);
    found.had_inferred_gap |= loss.kind == model::LossKind::inferred;
  }

  void take_step(const model::Event& event) {
    WitnessRole role = roles_[event.tracepoint->id];
    if (!event.has_arguments()) role.context.reset();
    const std::uint64_t context = role.context ? event.number(*role.context) : 0;
    const std::uint32_t lane = event.thread->lane;
    OfType& type = types_[role.type];
    (role.role == Role::begins ? type.has_begin : type.has_end) |= role.role != Role::step;
    if (type.addresses.size() > core::kDefaultMaxObjects) type.addresses.clear();
    const auto [entry, is_new] = type.addresses.try_emplace(event.object);
    Address& address = entry.value();
    OnLane& seen = lanes_[lane].types[role.type];
    seen.is_seen = true;
    if (is_new) {
      seen.has_headless_object |= role.role != Role::begins;
    } else if (role.can_witness && address.state.is_contradicted(role, event.object, context)) {
      // A begin shows that an end is missing, and that on the thread which had the address.
      const bool lacks_end = role.role == Role::begins;
      add_witness({{address.last_tsc, event.tsc},
                   lacks_end ? address.lane : lane,
                   lacks_end ? lane : address.lane,
                   event.tracepoint});
    } else {
      type.migrates |= address.state.is_open && address.lane != lane;
    }
    address.state.follow(role, context);
    address.last_tsc = event.tsc;
    address.lane = lane;
  }

  void add_witness(const Witness& witness) {
    OfLane& lane = lanes_[witness.lane];
    // One whose span holds an earlier one's is explained by whatever explains that.
    std::uint64_t& witnessed_from = lane.types[witness.tracepoint->type].witnessed_from;
    if (witness.span.from <= witnessed_from || witness.span.until <= witness.span.from) return;
    witnessed_from = witness.span.from;
    lane.groups.resize(has_witnesses_.size());
    std::optional<OfGroup>& group = lane.groups[group_of(*witness.tracepoint)];
    (group ? *group : group.emplace()).waiting.push_back(witness);
  }

  void measure_waiting(const OfLane& lane, OfGroup& group, std::uint64_t now) {
    constexpr std::size_t kMostWithoutAPair = 1 << 16;
    for (Witness& witness : group.waiting) {
      witness.span.until = std::max(witness.span.until, now);
      witness.pause = lane.pauses.since(witness.span.from);
      witness.group_pause = group.pauses.since(witness.span.from);
      const OfType& type = types_[witness.tracepoint->type];
      // Where only begins are traced, each is a witness, and none will count.
      if (witness.pause.ticks() != 0 &&
          ((type.has_begin && type.has_end) || witnesses_.size() < kMostWithoutAPair)) {
        witnesses_.push_back(witness);
      }
    }
    group.waiting.clear();
  }

  [[nodiscard]] bool is_explained(const Witness& witness) const {
    const std::uint16_t type = witness.tracepoint->type;
    if (lanes_[witness.lane].gaps.overlaps(witness.span) ||
        lanes_[witness.other_lane].gaps.overlaps(witness.span) ||
        group_gaps_[group_of(*witness.tracepoint)].overlaps(witness.span)) {
      return true;
    }
    return types_[type].migrates && std::ranges::any_of(lanes_, [&](const OfLane& lane) {
             return lane.types[type].is_seen && lane.gaps.overlaps(witness.span);
           });
  }

  void place(const Witness& witness) {
    const Interval& alone = witness.group_pause;
    if (witness.pause.ticks() >= alone.ticks() - alone.ticks() / 2) {
      lanes_[witness.lane].gaps.add(witness.pause);
      findings_.lanes[witness.lane].gaps.push_back(witness.pause);
      return;
    }
    // It takes effect on all threads at one moment, at which the group is likeliest to be off.
    const std::uint64_t middle = alone.from + alone.ticks() / 2;
    group_gaps_[group_of(*witness.tracepoint)].add({middle, middle + 1});
    GroupGap& gap = findings_.group_gaps.emplace_back(GroupGap{alone, witness.tracepoint->group});
    for (const model::Tracepoint& each : schema_.tracepoints()) {
      if (each.type != model::kNoType && group_of(each) == group_of(*witness.tracepoint))
        gap.types |= abi::type_bit(each.object.prefix);
    }
  }

  const model::Schema& schema_;
  const std::vector<WitnessRole>& roles_;
  std::vector<OfLane> lanes_;
  std::vector<OfType> types_;
  std::array<bool, catalog::kNoGroupNumber + 1> has_witnesses_{};
  std::array<GapSet, catalog::kNoGroupNumber + 1> group_gaps_;
  std::vector<Witness> witnesses_;
  GapFindings findings_;
};

}  // namespace

GapFindings search_gaps(model::Source& source, model::Schema& schema,
                        const std::vector<WitnessRole>& roles) {
  GapSearch search(schema, roles, source.lane_count());
  core::Streams streams;
  core::Merge merge(source, schema, streams);
  merge.start();
  for (model::Batch batch; merge.next(batch);) {
    for (const model::Event& event : batch.events) search.take(event);
  }
  return std::move(search).finish();
}

}  // namespace shmtrace::input
