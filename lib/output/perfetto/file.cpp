#include "output/perfetto/file.hpp"

#include <protozero/pbf_writer.hpp>

#include <algorithm>

#include <set>

#include "base/strings.hpp"
#include "output/common/buffer.hpp"

namespace shmtrace::output::perfetto {
namespace {

using protozero::pbf_writer;

// Field numbers, by message, from Perfetto's protos/perfetto/trace.
constexpr std::uint32_t kTracePacket = 1;
namespace packet {
enum : std::uint32_t {
  clock_snapshot = 6,
  timestamp = 8,
  sequence_id = 10,
  track_event = 11,
  interned_data = 12,
  sequence_flags = 13,
  track_descriptor = 60,
};
constexpr std::uint32_t kStateCleared = 1;
constexpr std::uint32_t kNeedsState = 2;
}  // namespace packet
namespace track_event {
enum : std::uint32_t {
  category_iids = 3,
  annotations = 4,
  type = 9,
  name_iid = 10,
  track_uuid = 11,
  name = 23,
  double_counter_value = 44,
  flow_ids = 47,
  terminating_flow_ids = 48,
};
constexpr int kBegin = 1;
constexpr int kEnd = 2;
constexpr int kInstant = 3;
constexpr int kCounter = 4;
}  // namespace track_event
namespace annotation {
enum : std::uint32_t { name_iid = 1, flag, number, signed_number, real, text };
}
namespace interned {
enum : std::uint32_t { categories = 1, names, keys };
enum : std::uint32_t { iid = 1, name };
}  // namespace interned
namespace descriptor {
enum : std::uint32_t { uuid = 1, name = 2, process = 3, parent_uuid = 5, counter = 8 };
enum : std::uint32_t { pid = 1, process_name = 6 };
}  // namespace descriptor
namespace snapshot {
constexpr std::uint32_t kClocks = 1;
enum : std::uint32_t { clock_id = 1, timestamp };
constexpr std::uint32_t kWallClock = 1;
constexpr std::uint32_t kDefaultClock = 6;
}  // namespace snapshot

constexpr std::size_t kFlushBytes = 1 << 18;
constexpr std::array<std::string_view, 8> kCategoryNames = {"object", "stage", "event", "call",
                                                            "kernel", "stall", "loss",  "mark"};
constexpr std::array<std::string_view, 13> kKeyNames = {
    "id",   "handle", "parent", "of",          "outcome",   "object",   "owner",
    "size", "lcore",  "tid",    "duration_ns", "args_lost", "truncated"};
static_assert(kKeyNames.size() == static_cast<std::size_t>(Key::truncated));

std::uint64_t number_of(Category category) noexcept {
  return static_cast<std::uint64_t>(category) + 1;
}

}  // namespace

template <class AddValue>
Details& Details::add(Key key, AddValue add_value) {
  pbf_writer event(bytes_);
  pbf_writer field(event, track_event::annotations);
  field.add_uint64(annotation::name_iid, static_cast<std::uint64_t>(key));
  add_value(field);
  return *this;
}

Details& Details::number(Key key, std::uint64_t value) {
  if (value > INT64_MAX) return text(key, std::to_string(value));  // Perfetto's are signed.
  return add(key, [&](pbf_writer& field) { field.add_uint64(annotation::number, value); });
}

Details& Details::signed_number(Key key, std::int64_t value) {
  return add(key, [&](pbf_writer& field) { field.add_int64(annotation::signed_number, value); });
}

Details& Details::real(Key key, double value) {
  return add(key, [&](pbf_writer& field) { field.add_double(annotation::real, value); });
}

Details& Details::flag(Key key, bool value) {
  return add(key, [&](pbf_writer& field) { field.add_bool(annotation::flag, value); });
}

Details& Details::pointer(Key key, std::uint64_t value) {
  // Perfetto v47 keeps only 32 bits of a pointer_value.
  return add(key, [&](pbf_writer& field) { field.add_string(annotation::text, hex(value)); });
}

Details& Details::text(Key key, std::string_view value) {
  return add(key, [&](pbf_writer& field) { field.add_string(annotation::text, escaped(value)); });
}

Details& Details::flow_out(std::uint64_t flow) {
  pbf_writer(bytes_).add_fixed64(track_event::flow_ids, flow);
  return *this;
}

Details& Details::flow_in(std::uint64_t flow) {
  pbf_writer(bytes_).add_fixed64(track_event::terminating_flow_ids, flow);
  return *this;
}

File::File(const Sink& sink, const std::vector<model::Source*>& processes) : sink_(sink) {
  pbf_writer first(packet_);
  first.add_uint32(packet::sequence_id, 1);
  first.add_uint32(packet::sequence_flags, packet::kStateCleared);
  pbf_writer(out_).add_message(kTracePacket, packet_);
  for (std::size_t index = 0; index < kCategoryNames.size(); ++index) {
    add_interned(interned::categories, index + 1, kCategoryNames[index]);
  }
  for (const std::string_view name : kKeyNames) intern(keys_, interned::keys, std::string(name));
  std::set<std::uint32_t> pids = {0};
  for (const model::Source* source : processes) {
    const model::TraceInfo& info = source->info();
    std::uint32_t pid = info.process.pid <= INT32_MAX ? info.process.pid : 0;
    if (processes.size() == 1) {
      process_tracks_.push_back(pid != 0 ? add_process(pid, info.process.name) : 0);
      continue;
    }
    // Viewers merge those with one id, so one that is unknown or taken is made up, past Linux's
    // own.
    for (std::uint32_t spare = 1U << 30; !pids.insert(pid).second; ++spare) pid = spare;
    process_tracks_.push_back(add_process(pid, info.label_as(process_tracks_.size())));
  }
}

Track File::add_process(std::uint32_t pid, const std::string& name) {
  pbf_writer track(body_);
  track.add_uint64(descriptor::uuid, ++last_track_);
  pbf_writer described(track, descriptor::process);
  described.add_uint32(descriptor::pid, pid);
  described.add_string(descriptor::process_name, escaped(name));
  described.commit();
  add_packet(packet::track_descriptor);
  return last_track_;
}

/// With `body_` as that field.
void File::add_packet(std::uint32_t field, Time time) {
  packet_.clear();
  pbf_writer writer(packet_);
  if (time != kNever) writer.add_uint64(packet::timestamp, time);
  writer.add_uint32(packet::sequence_id, 1);
  // Its names are interned.
  if (field == packet::track_event) writer.add_uint32(packet::sequence_flags, packet::kNeedsState);
  writer.add_message(field, body_);
  body_.clear();
  pbf_writer(out_).add_message(kTracePacket, packet_);
  if (out_.size() >= kFlushBytes) flush();
}

void File::flush() {
  sink_(out_);
  bytes_ += out_.size();
  out_.clear();
}

void File::pair_with_wall_clock(Time time, std::uint64_t wall_ns) {
  pbf_writer clocks(body_);
  for (const auto& [clock, value] :
       {std::pair(snapshot::kDefaultClock, time), std::pair(snapshot::kWallClock, wall_ns)}) {
    pbf_writer reading(clocks, snapshot::kClocks);
    reading.add_uint32(snapshot::clock_id, clock);
    reading.add_uint64(snapshot::timestamp, value);
  }
  add_packet(packet::clock_snapshot);
}

void File::add_interned(std::uint32_t table, std::uint64_t number, std::string_view name) {
  pbf_writer data(body_);
  pbf_writer entry(data, table);
  entry.add_uint64(interned::iid, number);
  entry.add_string(interned::name, escaped(name));
  entry.commit();
  add_packet(packet::interned_data);
}

std::uint64_t File::intern(Numbers& numbers, std::uint32_t table, const std::string& name) {
  const auto [entry, is_new] = numbers.try_emplace(name, numbers.size() + 1);
  if (is_new) add_interned(table, entry->second, name);
  return entry->second;
}

Label File::label(Category category, const std::string& name) {
  return {category, intern(names_, interned::names, name)};
}

Key File::key(const std::string& name) {
  if (name.empty() || std::ranges::count(kKeyNames, name) != 0) return key("arg_" + name);
  return static_cast<Key>(intern(keys_, interned::keys, name));
}

Track File::add_counter_track(std::string_view name, std::uint32_t process) {
  pbf_writer(body_).add_string(descriptor::counter, "");  // An empty message.
  return add_track(name, process);
}

Track File::add_track(std::string_view name, std::uint32_t process) {
  pbf_writer track(body_);
  track.add_uint64(descriptor::uuid, ++last_track_);
  if (const Track parent = process_tracks_[process])
    track.add_uint64(descriptor::parent_uuid, parent);
  track.add_string(descriptor::name, escaped(name));
  add_packet(packet::track_descriptor);
  return last_track_;
}

void File::add_event(int type, Track track, Time time, const Label* label,
                     std::string_view details) {
  body_ = details;
  pbf_writer event(body_);
  event.add_enum(track_event::type, type);
  event.add_uint64(track_event::track_uuid, track);
  if (label != nullptr) {
    event.add_uint64(track_event::category_iids, number_of(label->category));
    if (label->number != 0) {
      event.add_uint64(track_event::name_iid, label->number);
    } else {
      event.add_string(track_event::name, escaped(label->text));
    }
  }
  add_packet(packet::track_event, std::min<Time>(time, INT64_MAX));
}

void File::begin(Track track, Time time, const Label& label, std::string_view details) {
  add_event(track_event::kBegin, track, time, &label, details);
}

void File::end(Track track, Time time, std::string_view details) {
  add_event(track_event::kEnd, track, time, nullptr, details);
}

void File::instant(Track track, Time time, const Label& label, std::string_view details) {
  add_event(track_event::kInstant, track, time, &label, details);
}

void File::counter(Track track, Time time, double level) {
  std::string value;
  pbf_writer(value).add_double(track_event::double_counter_value, level);
  add_event(track_event::kCounter, track, time, nullptr, value);
}

Track Lanes::take(Time from, Time until) {
  const auto busy = by_end_.lower_bound(from);
  if (busy == by_end_.begin())
    return by_end_.emplace(until, file_.add_track(name_, process_))->second;
  // Slices come in the order of their ends, for which the tightest fit needs the fewest tracks.
  auto lane = by_end_.extract(std::prev(busy));
  lane.key() = until;
  return by_end_.insert(by_end_.end(), std::move(lane))->second;
}

void Lanes::add_slice(Time from, Time until, const Label& label, std::string_view details) {
  until = std::max(from, until);
  const Track track = take(from, until);
  file_.begin(track, from, label, details);
  file_.end(track, until);
}

}  // namespace shmtrace::output::perfetto
