#include "read/set/wire_runs.hpp"

#include <map>

#include "base/strings.hpp"
#include "model/address_map.hpp"
#include "read/core/connections.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::set {
namespace {

using model::Event;
using model::Link;

std::uint64_t key_of(bool is_write, std::uint64_t block, std::uint64_t blocks) {
  return model::MixingHash()(model::MixingHash()(2 * blocks + (is_write ? 1 : 0)) ^ block) | 1;
}

std::optional<std::uint64_t> number_called(const Event& event, std::string_view name) {
  const auto argument = event.tracepoint->number_named(name);
  if (!argument || !event.has_arguments()) return std::nullopt;
  return event.number(*argument);
}

/// Sorts messages into runs, and finds each again while it is in flight.
class RunBuilder {
 public:
  using Connection = std::pair<std::uint64_t, std::uint64_t>;

  /// Gives `take` each event of an object in flight.
  template <class Take>
  WireSide read(model::Source& source, const core::Query& query, Take take) {
    core::Reader reader(source, query.widened());
    for (model::Batch batch; reader.next(batch);) {
      places_.resize(reader.tracker().slots());
      for (const Event& event : batch.events) {
        if (event.kind == model::Kind::loss || event.kind == model::Kind::change) cut(event);
        if (event.link == Link::begins) places_[event.life->slot].reset();
        if (event.link == Link::begins || event.link == Link::step || event.link == Link::ends)
          take(event);
      }
    }
    return std::move(side_);
  }

  Message& add(const Event& begin, Connection connection, std::optional<std::uint64_t> queue) {
    side_.record_id = begin.tracepoint->id;
    const auto [entry, is_new] = current_[begin.thread].try_emplace(connection, side_.runs.size());
    if (is_new) side_.runs.push_back({queue});
    std::vector<Message>& messages = side_.runs[entry->second].messages;
    places_[begin.life->slot] = {entry->second, messages.size()};
    return messages.emplace_back(Message{begin.tsc, 0, 0, begin.object, begin.id.number()});
  }

  /// Null if it is no message.
  Message* find(const model::Life& life) {
    const auto& place = places_[life.slot];
    return place ? &side_.runs[place->first].messages[place->second] : nullptr;
  }

  /// A message may be missing here, so the count starts again.
  void cut(const Event& event) {
    if (event.thread->is_log()) return current_.clear();
    current_.erase(event.thread);
  }

 private:
  WireSide side_;
  std::map<const model::Stream*, std::map<Connection, std::size_t>> current_;
  std::vector<std::optional<std::pair<std::size_t, std::size_t>>> places_;  ///< By slot.
};

std::uint64_t key_of_command(const Event& event, const model::WireRules& wire) {
  const auto opcode = number_called(event, wire.opcode);
  const auto low = number_called(event, wire.block_low);
  const auto high = number_called(event, wire.block_high);
  const auto last = number_called(event, wire.last_block);
  if ((opcode != wire.read_opcode && opcode != wire.write_opcode) || !low || !high || !last)
    return 0;
  return key_of(opcode == wire.write_opcode, *low + (*high << 32), (*last & UINT16_MAX) + 1);
}

std::uint64_t key_of_disk_io(const Event& event, const model::WireRules& wire) {
  const auto action = number_called(event, wire.disk_action);
  const auto block = number_called(event, wire.disk_block);
  if ((action != wire.disk_read && action != wire.disk_write) || !block || event.size == 0)
    return 0;
  return key_of(action == wire.disk_write, *block, event.size);
}

std::optional<std::uint64_t> queue_in(std::string_view description, std::string_view label) {
  const std::size_t at = description.rfind(label);
  if (at == std::string_view::npos) return std::nullopt;
  description.remove_prefix(at + label.size());
  return parse_unsigned(description.substr(0, description.find_first_not_of("0123456789")));
}

}  // namespace

WireSide read_commands(model::Source& source, const core::Query& query) {
  const model::WireRules& wire = *source.info().rules->wire;
  const core::Connections connections(source);
  if (connections.empty()) return {};
  RunBuilder builder;
  return builder.read(source, query, [&](const Event& event) {
    if (event.link == Link::ends) {
      Message* command = builder.find(*event.life);
      const auto status = command != nullptr ? number_called(event, wire.status) : std::nullopt;
      if (status && (*status & wire.failure_bits) == 0) command->answer_tsc = event.tsc;
    }
    if (event.link != Link::begins || event.owner == 0 || event.tracepoint->name != wire.submit)
      return;
    const auto connection = connections.of(event);
    if (!connection) return builder.cut(event);
    builder.add(event, {*connection, 0}, event.owner).key = key_of_command(event, wire);
  });
}

WireSide read_requests(model::Source& source, const core::Query& query) {
  const model::WireRules& wire = *source.info().rules->wire;
  RunBuilder builder;
  return builder.read(source, query, [&](const Event& event) {
    const std::string& name = event.tracepoint->name;
    if (event.link != Link::begins) {
      Message* request = name == wire.reply ? builder.find(*event.life) : nullptr;
      if (request != nullptr && request->answer_tsc == 0) request->answer_tsc = event.tsc;
    } else if (name == wire.arrival && event.owner != 0) {
      const auto owner = source.info().owners.find(event.owner, event.tsc).value_or(model::Owner());
      const auto queue = queue_in(owner.description, wire.queue_label);
      if (queue != 0U) builder.add(event, {event.owner, owner.since}, queue);
    } else if (name == wire.disk_start && event.parent) {
      Message* request = builder.find(*event.life->parent_life);
      if (request != nullptr && request->key == 0) request->key = key_of_disk_io(event, wire);
    }
  });
}

}  // namespace shmtrace::set
