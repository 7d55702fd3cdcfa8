#include "read/core/seeking.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "read/core/index.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::core {
namespace {

/// In grains, before what is wanted.
constexpr std::uint64_t kFirstLead = 1;

/// Nothing if a start will do. Otherwise a time by which the next try should start.
using Objection = std::optional<std::uint64_t>;

/// Follows which events of a cold start may be other than a whole pass would make them.
class UnsureEvents {
 public:
  /// Whether `matters` holds for any that is.
  template <class Matters>
  [[nodiscard]] bool any(const Reader& reader, const model::Batch& batch, Matters matters) {
    lives_.resize(reader.tracker().slots());
    auto missed = reader.tracker().unsure_events().begin();
    for (const model::Event& event : batch.events) {
      bool is_unsure = missed != reader.tracker().unsure_events().end() && *missed == &event;
      if (is_unsure) ++missed;
      is_unsure =
          is_unsure || (event.tracepoint->type != model::kNoType && event.has_object && !event.id);
      if (event.link == model::Link::begins) {
        lives_[event.life->slot] =
            is_unsure || (event.parent && lives_[event.life->parent_life->slot]);
      }
      if ((is_unsure || (event.life != nullptr && lives_[event.life->slot])) && matters(event))
        return true;
    }
    return false;
  }

 private:
  std::vector<bool> lives_;  ///< By slot.
};

class Seeker {
 public:
  Seeker(const TraceSet& traces, const Query& query, const Reader& from_beginning)
      : traces_(traces),
        query_(query),
        schema_(from_beginning.schema()),
        origin_(from_beginning.scale().origin()) {}

  /// The latest start before `wanted` that `judge` accepts. It judges the beginning too.
  Start find(std::uint64_t wanted, std::uint64_t until,
             const std::function<Objection(const Start&)>& judge) const {
    if (const model::Outline* outline = outline_for_seeking(traces_, schema_, query_.effort)) {
      const Density density(*outline);
      const std::uint64_t before = density.events_before(wanted);
      const std::uint64_t within = density.events_before(until) - before;
      // Evictions before a cold start cannot be known, and a trial reads the window once more.
      for (std::uint64_t lead = kFirstLead * query_.effort.grain, tries = 0;
           query_.max_objects >= kDefaultMaxObjects && tries < 3 && 2 * (lead + within) < before;
           lead *= 8, ++tries) {
        Start cold{.tsc = density.tsc_after(before - lead), .origin = origin_};
        if (cold.tsc != 0 && !judge(cold)) return cold;
      }
      while (const std::optional<Start> saved = checkpoint_by(wanted)) {
        const Objection objection = judge(*saved);
        if (!objection) return *saved;
        wanted = std::min(*objection, saved->tsc - 1);
      }
    }
    static_cast<void>(judge({}));
    return {};
  }

  /// Whether a reader from `start` gives what `trial` selects as it is.
  [[nodiscard]] Objection try_out(const Start& start, const Query& trial, Coverage coverage,
                                  bool needs_families) const {
    if (start.tsc == 0 || (start.checkpoint && coverage == Coverage::selected_events))
      return std::nullopt;
    Reader reader(traces_, trial, {}, coverage, start);
    UnsureEvents unsure;
    std::uint64_t needed_tsc = start.tsc;
    for (model::Batch batch; reader.next(batch);) {
      if (start.is_cold()) {
        if (unsure.any(reader, batch, std::mem_fn(&model::Event::is_selected)) ||
            !reader.tracker().is_sure())
          return 0;
        continue;
      }
      for (const model::Event& event : batch.events) {
        if (!event.is_selected || event.life == nullptr) continue;
        needed_tsc = std::min(
            needed_tsc, needs_families ? event.life->family_begin_tsc : event.life->begin_tsc);
      }
    }
    return needed_tsc < start.tsc ? Objection(needed_tsc) : std::nullopt;
  }

  /// Throws Error if the traces have no such object.
  [[nodiscard]] Family find_family(const ObjectKey& key) const {
    Query search = query_.widened();
    if (key.is_handle) search.since = search.until = TimeBound::at_tick(key.value);
    const std::uint64_t earliest = key.is_handle ? key.value : earliest_begin(key);
    Family family(key);
    find(earliest, earliest, [&](const Start& start) -> Objection {
      Reader reader(traces_, search, {}, Coverage::selected_events, start);
      FamilySearch searcher(key, schema_);
      UnsureEvents unsure;
      const bool stops_at_first =
          !key.is_handle && reader.can_seek() && types_with(key.prefix) == 1;
      const auto is_wanted = [&](const model::Event& event) {
        return event.link == model::Link::begins && key.names(event.id, event.tsc, reader.schema());
      };
      for (model::Batch batch; !(stops_at_first && searcher.has_found()) && reader.next(batch);) {
        if (start.is_cold() &&
            (unsure.any(reader, batch, is_wanted) || !reader.tracker().is_sure()))
          return 0;
        searcher.take(reader, batch);
      }
      if (start.tsc != 0 && !searcher.has_found()) return 0;
      family = std::move(searcher).finish(reader);
      return family.first_tsc() < start.tsc ? Objection(family.first_tsc()) : std::nullopt;
    });
    return family;
  }

 private:
  [[nodiscard]] std::optional<Start> checkpoint_by(std::uint64_t tsc) const {
    const std::vector<model::Checkpoint>& all = checkpoints_of(traces_.first(), query_);
    const auto after = std::ranges::upper_bound(all, tsc, {}, &model::Checkpoint::tsc);
    if (after == all.begin()) return std::nullopt;
    return Start{
        .tsc = std::prev(after)->tsc, .checkpoint = std::prev(after)->objects, .origin = origin_};
  }

  [[nodiscard]] std::size_t types_with(char prefix) const {
    std::size_t count = 0;
    for (std::size_t type = 0; type < schema_.types().size(); ++type) {
      count += schema_.prefix_of(static_cast<std::uint16_t>(type)) == prefix ? 1 : 0;
    }
    return count;
  }

  /// A time before which too few objects have begun for one to have this number.
  [[nodiscard]] std::uint64_t earliest_begin(const ObjectKey& key) const {
    const model::Outline* outline = outline_for_seeking(traces_, schema_, query_.effort);
    if (outline == nullptr) return 0;
    std::vector<bool> is_counted;
    for (const model::Tracepoint& each : schema_.tracepoints()) {
      is_counted.resize(std::max<std::size_t>(is_counted.size(), each.id + 1));
      is_counted[each.id] =
          each.type != model::kNoType && schema_.prefix_of(each.type) == key.prefix;
    }
    std::vector<std::pair<std::uint64_t, std::uint64_t>> begins;
    for (const model::LaneOutline& lane : *outline) {
      for (std::size_t index = 0; index < lane.stretches.size(); ++index) {
        for (const auto& [id, count] : lane.begins_in(index)) {
          if (id < is_counted.size() && is_counted[id])
            begins.emplace_back(lane.stretches[index].earliest_tsc, count);
        }
      }
    }
    std::ranges::sort(begins);
    std::uint64_t begun = 0;
    for (const auto& [tsc, count] : begins) {
      if ((begun += count) > key.value) return tsc;
    }
    return begins.empty() ? 0 : begins.back().first;
  }

  const TraceSet& traces_;
  const Query& query_;
  const model::Schema& schema_;
  std::uint64_t origin_;
};

}  // namespace

const model::Outline* outline_for_seeking(const TraceSet& traces, const model::Schema& schema,
                                          const Effort& effort) {
  // Scopes and waits hang on more of the past than the objects in flight.
  if (traces.sources().size() != 1 || schema.has_remote_parents() || schema.has_scopes() ||
      schema.has_waits())
    return nullptr;
  // An outline counts begins, which does not give the ids that another tool printed.
  if (traces.first().info().rules->objects_are_ids) return nullptr;
  return outline_of(traces.first(), effort);
}

Start choose_start(const TraceSet& traces, const Query& query, model::LifeParts parts,
                   Coverage coverage) {
  if (!query.object && (!query.since || coverage == Coverage::everything)) return {};
  Query checked = query;
  checked.object.reset();
  const Reader from_beginning(traces, checked, {}, Coverage::everything, {});
  const Seeker seeker(traces, query, from_beginning);
  std::optional<Family> family;
  if (query.object) family = seeker.find_family(*query.object);
  if (coverage == Coverage::everything) return {.family = std::move(family)};

  Query trial = query.widened();
  trial.until = query.until;
  trial.object = query.object;
  trial.with_descendants = query.with_descendants;
  if (!family) trial.since = query.since;
  const std::uint64_t wanted = family ? family->first_tsc() : from_beginning.selector().since();
  const std::uint64_t until = family ? wanted : std::max(wanted, from_beginning.selector().until());
  Start start = seeker.find(wanted, until, [&](Start tried) {
    tried.family = family;
    return seeker.try_out(tried, trial, coverage, parts.ancestors || parts.labels);
  });
  start.family = std::move(family);
  return start;
}

void look_again(const Reader& first_pass, const std::vector<TimeSpan>& spans, const Look& look) {
  const Query all = first_pass.query().widened();
  std::vector<std::size_t> order(spans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return spans[index]; });
  auto next = order.begin();
  if (const model::Outline* outline =
          outline_for_seeking(first_pass.traces(), first_pass.schema(), all.effort)) {
    const Density density(*outline);
    const std::uint64_t overhead = 8 * kFirstLead * all.effort.grain;
    // A long-lived object draws a look out, so this goes by what the looks so far really took.
    for (std::uint64_t spent = 0; next != order.end();) {
      const std::uint64_t since = spans[*next].first;
      std::uint64_t until = since;
      auto last = next;
      for (; last != order.end() &&
             density.events_before(spans[*last].first) <= density.events_before(until) + overhead;
           ++last) {
        until = std::max(until, spans[*last].second);
      }
      if (spent + overhead + 2 * (density.events_before(until) - density.events_before(since)) >
          density.events() / 2)
        break;
      Query part = all;
      part.since = TimeBound::at_tick(since);
      part.until = TimeBound::at_tick(until);
      part.with_descendants = true;
      Reader reader(first_pass.traces(), part, {}, Coverage::selected_objects);
      look(reader, {std::exchange(next, last), last});
      spent += overhead / 2 + 2 * reader.events_tracked();
    }
  }
  if (next == order.end()) return;
  Reader reader(first_pass.traces(), all);
  look(reader, {next, order.end()});
}

}  // namespace shmtrace::core
