#include "output/perfetto/objects.hpp"

#include <algorithm>

#include "analysis/common/type_name.hpp"

namespace shmtrace::output::perfetto {
namespace {

using analysis::Outcome;
using model::Link;

std::string_view outcome_name(Outcome outcome) noexcept {
  return analysis::kOutcomeNames[static_cast<std::size_t>(outcome)];
}

template <class Value, class Make>
const Value& remembered(model::AddressMap<Value>& map, std::uint64_t key, Make make) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map.emplace(key, make()).first->second;
}

}  // namespace

bool ObjectSlices::add(const model::Event& event) {
  if (event.link == Link::none) return false;
  if (event.slot >= lives_.size()) lives_.resize(event.slot + 1);
  Life& life = lives_[event.slot];
  if (event.link == Link::begins || event.link == Link::no_begin) {
    close(life, event.displaced == model::Displaced::reused ? Outcome::reused : Outcome::cut);
    if (event.link == Link::begins) begin(event);
    return event.link == Link::begins;
  }
  life.is_selected = life.is_selected || event.is_selected;
  if (event.link == Link::cut) {
    close(life, Outcome::cut);
    return false;
  }
  const model::Tracepoint& before = *std::exchange(life.last, event.tracepoint);
  life.last_tsc = event.tsc;
  if (event.link == Link::ends) {
    add_step(life, event);
    const bool is_spdk = canvas_.reader().info().process.dialect == model::Dialect::spdk;
    const bool is_abandoned = is_spdk && analysis::is_abandoned(before, *event.tracepoint);
    close(life, is_abandoned ? Outcome::abandoned : Outcome::complete);
    return true;
  }
  const bool has_room = life.steps.size() < kMostStages && held_events_ < kMostHeldEvents;
  if (has_room) add_step(life, event);
  life.has_instants = !has_room;
  return has_room;
}

void ObjectSlices::begin(const model::Event& event) {
  const std::uint16_t type = event.id.type();
  if (type >= type_names_.size()) type_names_.resize(type + 1);
  if (type_names_[type].empty()) {
    type_names_[type] = analysis::type_name(event.tracepoint->object, event.tracepoint->name,
                                            canvas_.reader().info().process.dialect);
  }
  Life& life = lives_[event.slot];
  life.id = event.id;
  life.parent = event.parent;
  life.thread = event.thread;
  life.order = ++begins_;
  life.address = event.object;
  life.last_tsc = event.tsc;
  life.last = event.tracepoint;
  life.is_selected = event.is_selected;
  life.has_instants = false;
  life.steps.clear();
  life.details.clear();
  life.children.clear();
  add_step(life, event);
  if (!event.parent) return;

  Life& parent = lives_[event.parent_slot];
  if (parent.children.size() >= kMostFlows) return;
  parent.children.push_back(event.id);
  if (canvas_.time_of(parent.steps[0].tsc) == canvas_.time_of(event.tsc) &&
      held_events_ < kMostHeldEvents) {
    if (!parent.tie) parent.tie = std::make_shared<Tie>();
    life.tie = parent.tie;
    ++life.tie->open;
  }
}

void ObjectSlices::add_step(Life& life, const model::Event& event) {
  if (event.thread != life.thread) life.details.number(Key::lcore, event.thread->lcore);
  canvas_.describe(event, life.details);
  life.steps.push_back(
      {event.tracepoint, event.tsc, life.details.bytes().size(), life.has_instants});
  ++held_events_;
}

void ObjectSlices::close(Life& life, Outcome outcome) {
  if (!life.id) return;
  life.outcome = outcome;
  if (const std::shared_ptr<Tie> tie = std::exchange(life.tie, nullptr)) {
    tie->closed.push_back(life);
    if (--tie->open == 0) {
      std::ranges::sort(tie->closed, {}, &Life::order);
      for (const Life& each : tie->closed) write(each);
    }
  } else {
    write(life);
  }
  // A slot keeps its memory for the next object, unless this one was unusually long.
  constexpr std::size_t kUsualCount = 32;
  if (life.steps.size() > kUsualCount || life.children.size() > kUsualCount) life = Life();
  life.id = {};
}

void ObjectSlices::finish() {
  for (std::uint32_t slot = 0; slot < lives_.size(); ++slot) {
    if (!lives_[slot].id) continue;
    close(lives_[slot], canvas_.reader().objects().is_cut(slot) ? Outcome::cut : Outcome::open);
  }
}

Lanes& ObjectSlices::lanes_of(const Life& life) {
  const std::uint16_t above = life.parent ? life.parent.type() : model::kNoType;
  const std::uint64_t key =
      std::uint64_t{life.thread->index} << 32 | std::uint64_t{life.id.type()} << 16 | above;
  return *remembered(lanes_, key, [&] {
    const std::string& name = type_names_[life.id.type()];
    return &canvas_.lanes(*life.thread, life.parent ? name + " under " + type_names_[above] : name);
  });
}

/// Only a complete object has its type's bare name, so statistics by name hold no false latency.
const Label& ObjectSlices::object_label(const Life& life) {
  const auto key = std::uint64_t{life.id.type()} << 8 | static_cast<std::uint8_t>(life.outcome);
  return remembered(object_labels_, key, [&] {
    std::string name = type_names_[life.id.type()];
    if (life.outcome != Outcome::complete) {
      name.append(" (").append(outcome_name(life.outcome)).append(")");
    }
    return canvas_.file().label(Category::object, name);
  });
}

const Label& ObjectSlices::stage_label(const Step& from, const Step& to) {
  const std::uint64_t key = std::uint64_t{from.tracepoint->index} << 32 |
                            std::uint64_t{to.tracepoint->index} << 1 |
                            (to.follows_instants ? 1 : 0);
  return remembered(stage_labels_, key, [&] {
    const char* arrow = to.follows_instants ? " -> ... -> " : " -> ";
    return canvas_.file().label(Category::stage,
                                from.tracepoint->name + arrow + to.tracepoint->name);
  });
}

void ObjectSlices::write(const Life& life) {
  held_events_ -= life.steps.size();
  if (!life.is_selected) return;
  ++(life.outcome == Outcome::complete ? complete_ : incomplete_);
  const model::Schema& schema = canvas_.reader().schema();
  const Step& first = life.steps[0];
  // The end counts from the begin, so that rounding gives the latency that other commands print.
  const Time from = canvas_.time_of(first.tsc);
  const Time last = from + canvas_.reader().scale().ns(life.last_tsc - first.tsc);
  const Time until = life.outcome == Outcome::open ? kNever : last;

  details_.clear();
  details_.text(Key::id, schema.name_of(life.id))
      .text(Key::handle, schema.handle_of(life.id, first.tsc))
      .pointer(Key::object, life.address);
  if (life.outcome != Outcome::complete) details_.text(Key::outcome, outcome_name(life.outcome));
  if (life.parent) details_.text(Key::parent, schema.name_of(life.parent)).flow_in(life.id.bits());
  for (const model::ObjectId child : life.children) details_.flow_out(child.bits());
  bytes_.assign(details_.bytes()).append(life.details.bytes().substr(0, first.details_end));

  const Track track = lanes_of(life).take(from, until);
  canvas_.file().begin(track, from, object_label(life), bytes_);
  write_stages(life, track, from, last);
  if (until != kNever) canvas_.file().end(track, until);
}

void ObjectSlices::write_stages(const Life& life, Track track, Time from, Time until) {
  const core::Reader& reader = canvas_.reader();
  details_.clear();
  details_.text(Key::of, reader.schema().name_of(life.id));
  Time at = from;
  for (std::size_t index = 1; index < life.steps.size(); ++index) {
    const Step& before = life.steps[index - 1];
    const Step& step = life.steps[index];
    bytes_.assign(details_.bytes())
        .append(
            life.details.bytes().substr(before.details_end, step.details_end - before.details_end));
    canvas_.file().begin(track, at, stage_label(before, step), bytes_);
    // An event that came too late to be sorted must not break the nesting.
    at = std::max(at, std::min(from + reader.scale().ns(step.tsc - life.steps[0].tsc), until));
    canvas_.file().end(track, at);
  }
}

}  // namespace shmtrace::output::perfetto
