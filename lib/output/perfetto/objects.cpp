#include "output/perfetto/objects.hpp"

#include <algorithm>

namespace shmtrace::output::perfetto {
namespace {

using model::Link;
using model::Outcome;

template <class Value, class Make>
const Value& remembered(model::AddressMap<Value>& map, std::uint64_t key, Make make) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map.emplace(key, make()).first->second;
}

}  // namespace

bool ObjectSlices::add(const model::Event& event) {
  if (event.link == Link::begins) begin(event);
  if (event.link != Link::step && event.link != Link::ends) return event.link == Link::begins;
  Slice& slice = slices_[event.life->slot];
  if (event.link == Link::ends) {
    add_step(slice, event);
    return true;
  }
  const bool has_room = slice.steps.size() < kMostStages && held_events_ < kMostHeldEvents;
  if (has_room) add_step(slice, event);
  slice.has_instants = !has_room;
  return has_room;
}

void ObjectSlices::begin(const model::Event& event) {
  if (event.life->slot >= slices_.size()) slices_.resize(event.life->slot + 1);
  Slice& slice = slices_[event.life->slot];
  slice.id = event.id;
  slice.parent = event.parent;
  slice.thread = event.thread;
  slice.order = ++begins_;
  slice.address = event.object;
  slice.has_instants = false;
  slice.steps.clear();
  slice.details.clear();
  slice.children.clear();
  add_step(slice, event);
  if (!event.parent) return;

  Slice& parent = slices_[event.life->parent_life->slot];
  if (parent.children.size() >= kMostFlows) return;
  parent.children.push_back(event.id);
  if (canvas_.time_of(parent.steps[0].tsc) == canvas_.time_of(event.tsc) &&
      held_events_ < kMostHeldEvents) {
    if (!parent.tie) parent.tie = std::make_shared<Tie>();
    slice.tie = parent.tie;
    ++slice.tie->open;
  }
}

void ObjectSlices::add_step(Slice& slice, const model::Event& event) {
  if (event.thread != slice.thread) slice.details.number(Key::lcore, event.thread->lcore);
  canvas_.describe(event, slice.details);
  slice.steps.push_back(
      {event.tracepoint, event.tsc, slice.details.bytes().size(), slice.has_instants});
  ++held_events_;
}

void ObjectSlices::close(const model::Life& life) {
  if (!life.id) return;
  Slice& slice = slices_[life.slot];
  slice.outcome = life.outcome;
  slice.last_tsc = life.last_tsc;
  slice.is_selected = life.is_selected;
  if (const std::shared_ptr<Tie> tie = std::exchange(slice.tie, nullptr)) {
    tie->closed.push_back(slice);
    if (--tie->open == 0) {
      std::ranges::sort(tie->closed, {}, &Slice::order);
      for (const Slice& each : tie->closed) write(each);
    }
  } else {
    write(slice);
  }
  // A slot keeps its memory for the next object, unless this one was unusually long.
  constexpr std::size_t kUsualCount = 32;
  if (slice.steps.size() > kUsualCount || slice.children.size() > kUsualCount) slice = Slice();
}

Lanes& ObjectSlices::lanes_of(const Slice& slice) {
  const std::uint16_t above = slice.parent ? slice.parent.type() : model::kNoType;
  const std::uint64_t key =
      std::uint64_t{slice.thread->index} << 32 | std::uint64_t{slice.id.type()} << 16 | above;
  return *remembered(lanes_, key, [&] {
    const std::string& name = canvas_.reader().schema().title_of(slice.id.type());
    return &canvas_.lanes(
        *slice.thread,
        slice.parent ? name + " under " + canvas_.reader().schema().title_of(above) : name);
  });
}

/// Only a complete object has its type's bare name, so statistics by name hold no false latency.
const Label& ObjectSlices::object_label(const Slice& slice) {
  const auto key = std::uint64_t{slice.id.type()} << 8 | static_cast<std::uint8_t>(slice.outcome);
  return remembered(object_labels_, key, [&] {
    std::string name = canvas_.reader().schema().title_of(slice.id.type());
    if (slice.outcome != Outcome::complete) {
      name.append(" (").append(name_of(slice.outcome)).append(")");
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

void ObjectSlices::write(const Slice& slice) {
  held_events_ -= slice.steps.size();
  details_.clear();
  end_details_.clear();
  if (!waits_.is_empty()) {
    waits_.take(slice.id, details_, slice.outcome == Outcome::open ? details_ : end_details_);
  }
  if (!slice.is_selected) return;
  ++(slice.outcome == Outcome::complete ? complete_ : incomplete_);
  const model::Schema& schema = canvas_.reader().schema();
  const Step& first = slice.steps[0];
  // The end counts from the begin, so that rounding gives the latency that other commands print.
  const Time from = canvas_.time_of(first.tsc);
  const Time last = from + canvas_.reader().scale().ns(slice.last_tsc - first.tsc);
  const Time until = slice.outcome == Outcome::open ? kNever : last;

  details_.text(Key::id, schema.name_of(slice.id))
      .text(Key::handle, schema.handle_of(slice.id, first.tsc));
  if (slice.outcome != Outcome::complete) details_.text(Key::outcome, name_of(slice.outcome));
  details_.pointer(Key::object, slice.address);
  if (slice.parent)
    details_.text(Key::parent, schema.name_of(slice.parent)).flow_in(slice.id.bits());
  for (const model::ObjectId child : slice.children) details_.flow_out(child.bits());
  bytes_.assign(details_.bytes()).append(slice.details.bytes().substr(0, first.details_end));

  const Track track = lanes_of(slice).take(from, until);
  canvas_.file().begin(track, from, object_label(slice), bytes_);
  write_stages(slice, track, from, last);
  if (until != kNever) canvas_.file().end(track, until, end_details_.bytes());
}

void ObjectSlices::write_stages(const Slice& slice, Track track, Time from, Time until) {
  const core::Reader& reader = canvas_.reader();
  details_.clear();
  details_.text(Key::of, reader.schema().name_of(slice.id));
  Time at = from;
  for (std::size_t index = 1; index < slice.steps.size(); ++index) {
    const Step& before = slice.steps[index - 1];
    const Step& step = slice.steps[index];
    bytes_.assign(details_.bytes())
        .append(slice.details.bytes().substr(before.details_end,
                                             step.details_end - before.details_end));
    canvas_.file().begin(track, at, stage_label(before, step), bytes_);
    // An event that came too late to be sorted must not break the nesting.
    at = std::max(at, std::min(from + reader.scale().ns(step.tsc - slice.steps[0].tsc), until));
    canvas_.file().end(track, at);
  }
}

}  // namespace shmtrace::output::perfetto
