#include "analysis/latency/timelines.hpp"

#include <algorithm>
#include <map>

#include "model/address_map.hpp"
#include "read/core/awaited.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::analysis {
namespace {

/// What an object is to one timeline.
struct Kinship {
  enum class Kind : std::uint8_t { ancestor, self, descendant, awaited };
  std::size_t timeline;
  std::uint32_t depth;
  Kind kind;
  std::uint64_t since_tsc = 0;  ///< From when an awaited object, or its descendant, held it up.
};

/// Builds one timeline from its family's events.
class TimelineDraft {
 public:
  TimelineDraft(const core::Reader& reader, const SlowObject& object) : reader_(reader) {
    timeline_.name = name_object(reader.schema(), object.id, object.begin_tsc);
    timeline_.layer = object.layer;
    timeline_.begin_tsc = last_tsc_ = object.begin_tsc;
    timeline_.end_tsc = object.begin_tsc + object.ticks;
    timeline_.latency_ns = reader.scale().ns(object.ticks);
  }

  void add(const model::Event& event, const Kinship& kinship) {
    // Before and after the wait, an awaited object is background, as an ancestor is.
    const bool is_ancestor = kinship.kind == Kinship::Kind::ancestor ||
                             (kinship.kind == Kinship::Kind::awaited &&
                              (event.tsc < kinship.since_tsc || event.tsc > timeline_.end_tsc));
    if (!is_ancestor && event.tsc <= timeline_.end_tsc) add_wait(event);
    const bool is_essential =
        kinship.kind == Kinship::Kind::self && event.link != model::Link::step;
    const bool has_room = is_ancestor ? ++ancestor_events_ <= Timeline::kMostAncestorEvents
                                      : ++own_events_ < Timeline::kMostEvents;
    if (!is_essential && !has_room) {
      ++timeline_.omitted_events;
      return;
    }
    timeline_.events.push_back({event.tsc, event.tracepoint->name,
                                reader_.schema().name_of(event.id), kinship.depth,
                                event.link == model::Link::ends, event.thread->lcore,
                                owner_name(event), event.size, argument_values(event)});
  }

  void add_awaited(const core::Awaited& awaited) {
    const model::Schema& schema = reader_.schema();
    timeline_.awaited.push_back({name_object(schema, awaited.id, awaited.begin_tsc),
                                 type_name(schema, awaited.id.type()), awaited.address,
                                 schema.name_of(awaited.waiter)});
  }

  void add_stall(const model::Event& stall) {
    const std::uint64_t start = stall.tsc - std::min(stall.number(0), stall.tsc);
    const std::uint64_t from = std::max(start, timeline_.begin_tsc);
    const std::uint64_t to = std::min(stall.tsc, timeline_.end_tsc);
    if (from < to) keep(stalls_, {stall.thread, from, to});
  }

  /// Appends the stretches of its life, each with the thread that it was waiting for.
  Timeline finish(std::vector<Interval>& intervals) && {
    const Timeline::Wait& wait = timeline_.longest_wait;
    std::map<std::uint32_t, std::pair<std::uint64_t, std::uint64_t>> stalled_ticks;
    for (const Stretch& stretch : stretches_) {
      intervals.push_back({*stretch.thread, stretch.from, stretch.to});
      auto stall = std::ranges::upper_bound(stalls_, stretch.from, {}, &Stretch::to);
      for (; stall != stalls_.end(); ++stall) {
        if (stall->thread != stretch.thread) continue;
        if (stall->from >= stretch.to) break;
        const std::uint64_t from = std::max(stall->from, stretch.from);
        const std::uint64_t to = std::min(stall->to, stretch.to);
        auto& [all, in_wait] = stalled_ticks[stretch.thread->lcore];
        all += to - from;
        in_wait += std::clamp(wait.end_tsc, from, to) - std::clamp(wait.start_tsc, from, to);
      }
    }
    for (const auto& [lcore, ticks] : stalled_ticks) {
      timeline_.stalled.push_back(
          {lcore, reader_.scale().ns(ticks.first), reader_.scale().ns(ticks.second)});
    }
    return std::move(timeline_);
  }

 private:
  struct Stretch {
    const model::Stream* thread;
    std::uint64_t from;
    std::uint64_t to;
  };

  void keep(std::vector<Stretch>& all, const Stretch& stretch) {
    if (all.size() < Timeline::kMostStretches) return all.push_back(stretch);
    timeline_.has_unfollowed_stretches = true;
  }

  void add_wait(const model::Event& event) {
    const model::Tracepoint* before = std::exchange(last_, event.tracepoint);
    const model::ObjectId before_id = std::exchange(last_id_, event.id);
    if (before == nullptr || event.tsc < last_tsc_) return;
    const std::uint64_t from = std::exchange(last_tsc_, event.tsc);
    Timeline::Wait& longest = timeline_.longest_wait;
    if (longest.from.empty() || event.tsc - from > longest.end_tsc - longest.start_tsc) {
      longest = {before->name,
                 event.tracepoint->name,
                 reader_.schema().name_of(before_id),
                 reader_.schema().name_of(event.id),
                 from,
                 event.tsc};
    }
    if (!stretches_.empty() && stretches_.back().thread == event.thread &&
        stretches_.back().to == from) {
      stretches_.back().to = event.tsc;
    } else {
      keep(stretches_, {event.thread, from, event.tsc});
    }
  }

  const core::Reader& reader_;
  Timeline timeline_;
  std::uint64_t own_events_ = 0;
  std::uint64_t ancestor_events_ = 0;
  const model::Tracepoint* last_ = nullptr;
  model::ObjectId last_id_{};
  std::uint64_t last_tsc_ = 0;
  std::vector<Stretch> stretches_;
  std::vector<Stretch> stalls_;
};

/// Hands each event to the timelines that its object belongs to.
class TimelinePass {
 public:
  TimelinePass(const core::Reader& reader, const std::vector<SlowObject>& chosen) {
    for (const SlowObject& object : chosen) {
      const auto count = static_cast<std::uint32_t>(
          std::ranges::find(object.ancestors, model::ObjectId{}) - object.ancestors.begin());
      for (std::uint32_t i = 0; i < count; ++i) {
        wanted_[object.ancestors[i].bits()].push_back(
            {drafts.size(), count - 1 - i, Kinship::Kind::ancestor});
      }
      wanted_[object.id.bits()].push_back({drafts.size(), count, Kinship::Kind::self});
      drafts.emplace_back(reader, object);
    }
  }

  void follow(const core::Awaited& awaited, const SlowObject& root) {
    drafts[awaited.root].add_awaited(awaited);
    const Kinship self =
        *std::ranges::find(wanted_[root.id.bits()], awaited.root, &Kinship::timeline);
    std::vector<Kinship>& known = wanted_[awaited.id.bits()];
    if (std::ranges::count(known, awaited.root, &Kinship::timeline) != 0) return;
    known.push_back(
        {awaited.root, self.depth + awaited.depth, Kinship::Kind::awaited, awaited.since_tsc});
  }

  void take(const model::Event& event) {
    using model::Link;
    if (event.kind == model::Kind::stall) {
      for (TimelineDraft& draft : drafts) draft.add_stall(event);
    }
    if (event.link == Link::begins) begin(event);
    if (event.link != Link::begins && event.link != Link::step && event.link != Link::ends) return;
    if (event.life->slot >= kinships_.size()) return;  // It began before this reader did.
    for (const Kinship& kinship : kinships_[event.life->slot])
      drafts[kinship.timeline].add(event, kinship);
  }

  std::vector<TimelineDraft> drafts;

 private:
  void begin(const model::Event& event) {
    if (event.life->slot >= kinships_.size()) kinships_.resize(event.life->slot + 1);
    std::vector<Kinship>& own = kinships_[event.life->slot];
    own.clear();
    if (const auto found = wanted_.find(event.id.bits()); found != wanted_.end()) {
      own = found->second;
    }
    if (!event.parent || event.life->parent_life->slot >= kinships_.size()) return;
    for (const Kinship& above : kinships_[event.life->parent_life->slot]) {
      if (above.kind == Kinship::Kind::ancestor) continue;
      if (std::ranges::count(own, above.timeline, &Kinship::timeline) != 0) continue;
      const bool is_awaited = above.kind == Kinship::Kind::awaited;
      own.push_back({above.timeline, above.depth + 1,
                     is_awaited ? above.kind : Kinship::Kind::descendant, above.since_tsc});
    }
  }

  model::AddressMap<std::vector<Kinship>> wanted_;  ///< By id.
  std::vector<std::vector<Kinship>> kinships_;      ///< By slot.
};

/// A pass of its own, since an awaited object may have begun before the one that waits for it.
std::vector<core::Awaited> find_awaited(const std::vector<SlowObject>& chosen,
                                        const core::Reader& first_pass) {
  if (!first_pass.schema().has_waits()) return {};
  model::AddressMap<std::size_t> roots;
  std::uint64_t end_tsc = 0;
  for (const SlowObject& object : chosen) {
    roots.emplace(object.id.bits(), roots.size());
    end_tsc = std::max(end_tsc, object.begin_tsc + object.ticks);
  }
  const auto root_of = [&](const model::Event& begin) {
    const auto root = roots.find(begin.id.bits());
    return root != roots.end() ? std::optional(root->second) : std::nullopt;
  };
  core::AwaitedSearch search(root_of, Timeline::kMostEvents);
  core::Reader reader(first_pass.traces(), first_pass.query().widened());
  for (model::Batch batch; reader.next(batch) && !batch.events.empty();) {
    search.take(batch);
    if (std::ranges::all_of(batch.events, [&](const auto& each) { return each.tsc > end_tsc; }))
      break;
  }
  return search.found();
}

}  // namespace

std::vector<Timeline> timelines_of(const std::vector<SlowObject>& chosen,
                                   const core::Reader& first_pass,
                                   std::uint64_t longest_stall_ticks) {
  if (chosen.empty()) return {};
  std::vector<core::TimeSpan> spans;
  for (const SlowObject& object : chosen) {
    spans.emplace_back(object.family_begin_tsc,
                       later_by(object.begin_tsc + object.ticks, longest_stall_ticks));
  }
  std::vector<Timeline> timelines(chosen.size());
  std::vector<Interval> intervals;
  std::vector<std::size_t> timeline_of;
  look_again(first_pass, spans, [&](core::Reader& reader, const std::vector<std::size_t>& places) {
    std::vector<SlowObject> here;
    for (const std::size_t place : places) here.push_back(chosen[place]);
    TimelinePass pass(reader, here);
    for (const core::Awaited& awaited : find_awaited(here, first_pass))
      pass.follow(awaited, here[awaited.root]);
    for (model::Batch batch; reader.next(batch);) {
      for (const model::Event& event : batch.events) pass.take(event);
    }
    for (std::size_t i = 0; i < places.size(); ++i) {
      timelines[places[i]] = std::move(pass.drafts[i]).finish(intervals);
      // A request of the kernel's belongs to no thread that something could have held up.
      while (!intervals.empty() && !intervals.back().thread.is_application()) intervals.pop_back();
      timeline_of.resize(intervals.size(), places[i]);
    }
  });
  const std::vector<Explanation> explanations = explain(first_pass.traces(), intervals);
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    timelines[timeline_of[i]].explanation.add(explanations[i]);
  }
  for (Timeline& timeline : timelines) {
    // Each stretch was rounded down by itself.
    Explanation& explanation = timeline.explanation;
    if (explanation.duration_ns >= timeline.latency_ns) continue;
    const std::uint64_t rest = timeline.latency_ns - explanation.duration_ns;
    if (explanation.uncovered_ns == explanation.duration_ns && explanation.uncovered_ns != 0) {
      explanation.uncovered_ns += rest;
    }
    explanation.duration_ns += rest;
    explanation.unexplained_ns += rest;
  }
  return timelines;
}

}  // namespace shmtrace::analysis
