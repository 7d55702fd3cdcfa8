#include "output/perfetto/canvas.hpp"

#include <bit>

#include "model/log_text.hpp"
#include "model/thread_label.hpp"
#include "output/common/values.hpp"

namespace shmtrace::output::perfetto {
namespace {

void add_argument(const catalog::Argument& argument, Key key, model::ArgumentReader& in,
                  Details& details) {
  using catalog::Type;
  if (argument.type == Type::string) {
    details.text(key, in.text());
    return;
  }
  const std::uint64_t bits = in.number();
  if (const std::string* name = name_of_value(argument, bits)) {
    details.text(key, *name);
  } else if (argument.type == Type::pointer) {
    details.pointer(key, bits);
  } else if (argument.type == Type::signed_integer) {
    details.signed_number(key, static_cast<std::int64_t>(bits));
  } else if (argument.type == Type::boolean) {
    details.flag(key, bits != 0);
  } else if (argument.type == Type::floating) {
    details.real(key, std::bit_cast<double>(bits));
  } else {
    details.number(key, bits);
  }
}

}  // namespace

Canvas::Canvas(const core::Reader& reader, File& file, std::uint64_t first_tsc)
    : reader_(reader),
      file_(file),
      shift_ns_(std::min<std::int64_t>(reader.scale().offset_ns(first_tsc), 0)) {}

Time Canvas::time_of(std::uint64_t tsc) const noexcept {
  const std::int64_t ns = reader_.scale().offset_ns(tsc);
  return ns < shift_ns_ ? 0 : static_cast<Time>(ns) - static_cast<Time>(shift_ns_);
}

Lanes& Canvas::lanes(const std::string& name, std::uint32_t process) {
  return lanes_.try_emplace({name, process}, file_, name, process).first->second;
}

Lanes& Canvas::lanes(const model::Thread& thread, std::string_view what) {
  return lanes(own_label_of(thread).append(": ").append(what), thread.process);
}

Track Canvas::events_track(const model::Stream& thread) {
  return events_track_of_.get(thread, [&](const model::Stream& each) {
    const std::string name = each.is_log() ? "marks" : own_label_of(each) + ": events";
    Track& track = events_tracks_[{name, each.process}];
    if (track == 0) track = file_.add_track(name, each.process);
    return track;
  });
}

void Canvas::describe(const model::Event& event, Details& details) {
  if (event.kind == model::Kind::kernel) {
    details.number(Key::tid, event.owner);
  } else {
    const std::string& owner =
        owners_.get(event, [&](const model::Event& each) { return owner_name(each); });
    if (!owner.empty()) details.text(Key::owner, owner);
  }
  if (event.size != 0) details.number(Key::size, event.size);
  if (event.is_truncated) details.flag(Key::truncated, true);
  if (!event.has_arguments()) {
    details.flag(Key::args_lost, true);
    return;
  }
  const std::vector<Key>& keys = keys_.get(*event.tracepoint, [&](const model::Tracepoint& each) {
    std::vector<Key> made;
    for (const catalog::Argument& argument : each.arguments) {
      made.push_back(file_.key(argument.name));
    }
    return made;
  });
  model::ArgumentReader in(event.arguments());
  for (std::size_t index = 0; index < keys.size(); ++index) {
    add_argument(event.tracepoint->arguments[index], keys[index], in, details);
  }
}

void Canvas::add_instant(const model::Event& event) {
  const Label& label = labels_.get(*event.tracepoint, [&](const model::Tracepoint& each) {
    return file_.label(each.kind == model::Kind::kernel ? Category::kernel : Category::event,
                       each.name);
  });
  details_.clear();
  if (event.has_object) details_.pointer(Key::object, event.object);
  if (event.id) details_.text(Key::of, reader_.schema().name_of(event.id));
  if (event.related) details_.text(Key::parent, reader_.schema().name_of(event.related));
  describe(event, details_);
  file_.instant(events_track(*event.thread), time_of(event.tsc), label, details_.bytes());
}

void Canvas::add_log(const model::Event& event) {
  details_.clear();
  details_.text(file_.key("file"), event.tracepoint->log.file)
      .number(file_.key("line"), event.tracepoint->log.line);
  describe(event, details_);
  const std::string text = model::log_text(event);
  file_.instant(events_track(*event.thread), time_of(event.tsc), {Category::event, 0, text},
                details_.bytes());
}

}  // namespace shmtrace::output::perfetto
