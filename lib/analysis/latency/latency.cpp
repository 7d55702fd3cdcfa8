#include "analysis/latency/latency.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/latency/layers.hpp"

namespace shmtrace::analysis {
namespace {

/// An object in flight.
struct Passage {
  LayerTally* layer = nullptr;  ///< Null while the slot holds no open object.
  const model::Tracepoint* last_event = nullptr;
  std::uint64_t begin_tsc = 0;
  std::uint64_t last_ns = 0;  ///< Its age at the last event, so that its stages add up exactly.
  bool is_selected = false;
  bool can_end = false;
  bool has_own_group = false;
  std::uint32_t group = Grouping::kNoValue;
  StageLog stages;
};

/// What only the list of open objects needs.
struct Whereabouts {
  model::ObjectId id{};
  model::ObjectId parent{};
  std::uint64_t last_tsc = 0;
  std::uint32_t lcore = 0;
  std::uint32_t owner = 0;
  std::uint64_t owner_tsc = 0;
  const model::Tracepoint* owner_event = nullptr;
};

class LatencyPass {
 public:
  LatencyPass(model::Source& source, const core::Selection& selection,
              const LatencyRequest& request)
      : reader_(source, selection),
        request_(request),
        scale_(reader_.scale()),
        is_spdk_(source.info().process.dialect == model::Dialect::spdk),
        has_extras_(!request.by.empty() || request.slowest + request.open != 0 ||
                    request.wants_heat_map),
        slowest_(request.slowest),
        result_{scale_, source.info().process.dialect, request.by} {
    if (!request.by.empty()) grouping_.emplace(reader_, request.by);
    for (std::size_t type = 0; type < reader_.schema().types().size(); ++type) {
      can_end_.push_back(reader_.schema().has_end(static_cast<std::uint16_t>(type)) ? 1 : 0);
    }
  }

  Latencies run(const core::Selection& selection) && {
    for (model::Batch batch; reader_.next(batch);) {
      for (const model::Event& event : batch.events) take(event);
    }
    close_the_rest();
    result_.slowest = slowest_.timelines(reader_.source(), selection);
    std::move(layers_).finish(reader_, grouping_ ? &*grouping_ : nullptr, result_);
    for (Layer& layer : result_.layers) {
      if (request_.wants_heat_map)
        layer.heat.reach(scale_.ns(result_.last_tsc - result_.first_tsc));
    }
    return std::move(result_);
  }

 private:
  void take(const model::Event& event) {
    if (event.kind != model::Kind::tracepoint) [[unlikely]] {
      return take_other(event);
    }
    ++result_.events;
    end_tsc_ = std::max(end_tsc_, event.tsc);
    if (event.link == model::Link::none) return;
    if (event.link == model::Link::step || event.link == model::Link::ends) return step(event);
    if (event.link != model::Link::cut) return begin(event);
    Passage& passage = passages_[event.slot];
    passage.is_selected |= event.is_selected;
    close(passage, Outcome::cut);
  }

  void take_other(const model::Event& event) {
    if (!event.thread->is_application()) return;
    if (event.kind != model::Kind::loss) {
      end_tsc_ = std::max(end_tsc_, event.tsc);
    } else if (event.is_selected) {
      result_.lost_events += event.loss().count;
      if (++result_.loss_count > Latencies::kMostLosses) return;
      result_.losses.push_back({*event.thread, event.loss()});
    }
  }

  void begin(const model::Event& event) {
    ++result_.objects;
    if (event.slot >= passages_.size()) passages_.resize(event.slot + 1);
    Passage& passage = passages_[event.slot];
    if (event.displaced != model::Displaced::nothing) {
      close(passage, event.displaced == model::Displaced::cut ? Outcome::cut : Outcome::reused);
    }
    const bool has_parent = event.link == model::Link::begins && event.parent;
    passage.layer =
        &layers_.of(*event.tracepoint, has_parent ? event.parent.type() : model::kNoType);
    passage.last_event = event.tracepoint;
    passage.begin_tsc = event.tsc;
    passage.last_ns = 0;
    passage.is_selected = event.is_selected;
    passage.can_end = can_end_[event.tracepoint->type] != 0;
    passage.has_own_group = false;
    passage.group = Grouping::kNoValue;
    passage.stages.clear();
    if (has_parent) {
      const Passage& parent = passages_[event.parent_slot];
      passage.layer->add_origin(*parent.layer, *parent.last_event);
      passage.group = parent.group;
    }
    note(event, passage);
    if (event.link == model::Link::no_begin) close(passage, Outcome::no_begin);
  }

  void step(const model::Event& event) {
    Passage& passage = passages_[event.slot];
    const model::Tracepoint& before = *std::exchange(passage.last_event, event.tracepoint);
    const std::uint64_t age_ns = scale_.ns(event.age_ticks());
    // An event that came too late to be sorted is no earlier than the one before it.
    const std::uint64_t stage_ns = age_ns - std::min(age_ns, passage.last_ns);
    passage.last_ns += stage_ns;
    if (passage.can_end) passage.stages.add(before, *event.tracepoint, stage_ns);
    passage.is_selected |= event.is_selected;
    note(event, passage);
    if (event.link != model::Link::ends) return;
    if (is_spdk_ && is_abandoned(before, *event.tracepoint)) {
      return close(passage, Outcome::abandoned);
    }
    LayerTally& layer = *std::exchange(passage.layer, nullptr);
    if (!passage.is_selected) return;
    layer.all.add_complete(age_ns, passage.stages);
    if (!has_extras_) return;
    if (grouping_) layer.group(passage.group).add_complete(age_ns, passage.stages);
    if (request_.slowest != 0) slowest_.offer(event, layer.index);
    if (request_.wants_heat_map) {
      layer.heat.add(scale_.ns(event.tsc - std::min(event.tsc, result_.first_tsc)), age_ns);
    }
  }

  void note(const model::Event& event, Passage& passage) {
    if (passage.is_selected) {
      if (!std::exchange(has_selected_, true)) result_.first_tsc = passage.begin_tsc;
      result_.last_tsc = std::max(result_.last_tsc, event.tsc);
    }
    if (has_extras_) note_extras(event, passage);
  }

  void note_extras(const model::Event& event, Passage& passage) {
    const bool begins = event.link == model::Link::begins;
    if (grouping_ && !passage.has_own_group) {
      const std::uint32_t group = grouping_->group_of(event);
      passage.has_own_group = group != Grouping::kNoValue;
      if (passage.has_own_group) passage.group = group;
    }
    if (begins && request_.slowest != 0) slowest_.begin(event);
    if (request_.open == 0) return;
    if (event.slot >= whereabouts_.size()) whereabouts_.resize(event.slot + 1);
    Whereabouts& where = whereabouts_[event.slot];
    if (begins) where = {event.id, event.parent};
    where.last_tsc = event.tsc;
    where.lcore = event.thread->lcore;
    if (!has_owner(event)) return;
    where.owner = event.owner;
    where.owner_tsc = event.tsc;
    where.owner_event = event.tracepoint;
  }

  /// For every outcome but `complete`.
  void close(Passage& passage, Outcome outcome) {
    LayerTally& layer = *std::exchange(passage.layer, nullptr);
    if (!passage.is_selected) return;
    layer.all.count(outcome);
    if (grouping_) layer.group(passage.group).count(outcome);
  }

  void close_the_rest() {
    std::vector<std::uint32_t> open;
    for (std::uint32_t slot = 0; slot < passages_.size(); ++slot) {
      Passage& passage = passages_[slot];
      if (passage.layer == nullptr) continue;
      if (reader_.objects().is_cut(slot)) {
        close(passage, Outcome::cut);
      } else if (passage.is_selected && passage.can_end) {
        open.push_back(slot);
      }
    }
    result_.open_count = open.size();
    if (request_.open != 0) list_open(std::move(open));
    for (Passage& passage : passages_) {
      if (passage.layer != nullptr) close(passage, Outcome::open);
    }
  }

  void list_open(std::vector<std::uint32_t> slots) {
    std::ranges::sort(slots, {}, [&](std::uint32_t slot) {
      return std::tuple(passages_[slot].begin_tsc, passages_[slot].layer->index,
                        whereabouts_[slot].id.bits());
    });
    slots.resize(std::min(slots.size(), request_.open));
    const model::Schema& schema = reader_.schema();
    for (const std::uint32_t slot : slots) {
      const Passage& passage = passages_[slot];
      const Whereabouts& where = whereabouts_[slot];
      model::Event owned{};
      owned.tsc = where.owner_tsc;
      owned.tracepoint = where.owner_event;
      owned.owner = where.owner;
      result_.open.push_back(
          {{schema.name_of(where.id), schema.handle_of(where.id, passage.begin_tsc)},
           passage.layer->index,
           passage.begin_tsc,
           scale_.ns(end_tsc_ - passage.begin_tsc),
           passage.last_event->name,
           scale_.ns(end_tsc_ - where.last_tsc),
           where.lcore,
           where.owner_event != nullptr ? owner_name(reader_.info(), owned) : "",
           where.parent ? schema.name_of(where.parent) : ""});
    }
  }

  core::Reader reader_;
  const LatencyRequest& request_;
  model::TimeScale scale_;
  bool is_spdk_;
  bool has_extras_;
  bool has_selected_ = false;
  std::vector<std::uint8_t> can_end_;     ///< By type.
  std::vector<Passage> passages_;         ///< By slot.
  std::vector<Whereabouts> whereabouts_;  ///< By slot.
  LayerTallies layers_;
  std::optional<Grouping> grouping_;
  SlowestObjects slowest_;
  std::uint64_t end_tsc_ = 0;
  Latencies result_;
};

}  // namespace

std::uint64_t Latencies::count(Outcome outcome) const noexcept {
  std::uint64_t sum = 0;
  for (const Layer& layer : layers) sum += layer.count(outcome);
  return sum;
}

Latencies measure_latency(model::Source& source, const core::Selection& selection,
                          const LatencyRequest& request) {
  return LatencyPass(source, selection, request).run(selection);
}

}  // namespace shmtrace::analysis
