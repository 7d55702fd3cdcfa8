#include "analysis/latency/remote_calls.hpp"

#include <set>

namespace shmtrace::analysis {
namespace {

bool is_answer(const model::Event& event) {
  const bool is_joined = event.life->first->remote_parents.empty();
  return is_joined ? event.tracepoint->name == event.tracepoint->rules->wire->reply
                   : event.link == model::Link::ends;
}

std::optional<std::uint64_t> error_between(const model::Placement& a, const model::Placement& b) {
  if (a.counter == b.counter) return 0;
  if (!a.error_in_circle_ns || !b.error_in_circle_ns) return std::nullopt;
  return *a.error_in_circle_ns + *b.error_in_circle_ns;
}

/// The types whose objects some other process looks for.
std::set<std::uint16_t> caller_types(const model::Schema& schema) {
  std::map<std::string, std::set<std::uint32_t>> seekers;  // By the name of the type or its begin.
  for (const model::Tracepoint& each : schema.tracepoints()) {
    if (!each.seeks_remote_parent) continue;
    if (each.remote_parents.empty())
      seekers[std::string(each.rules->wire->submit)].insert(each.process);
    for (const catalog::Relation& relation : each.remote_parents)
      seekers[relation.type.name].insert(each.process);
  }
  std::set<std::uint16_t> types;
  for (const model::Tracepoint& each : schema.tracepoints()) {
    if (each.role != catalog::Role::begins || each.type == model::kNoType) continue;
    const auto found = seekers.find(each.rules->wire != nullptr ? each.name : each.object.name);
    if (found != seekers.end() && found->second.size() > found->second.count(each.process))
      types.insert({each.type, each.pooled_type});
  }
  return types;
}

}  // namespace

void RemoteCallTally::take(const model::Event& event) {
  if (event.life == nullptr) return;
  OfObject& own = objects_[event.life->slot];
  if (event.link == model::Link::begins) {
    own.id = event.id;
    own.legs.clear();
    own.leg.reset();
    if (!event.parent || event.life->parent_step->process == event.tracepoint->process) return;
    own.caller_slot = event.life->parent_life->slot;
    std::vector<Leg>& legs = objects_[own.caller_slot].legs;
    own.leg = legs.size();
    legs.push_back({event.tracepoint, event.tsc});
  } else if ((event.link == model::Link::step || event.link == model::Link::ends) && own.leg) {
    OfObject& caller = objects_[own.caller_slot];
    if (!is_answer(event) || caller.id != event.life->parent) return;
    caller.legs[*own.leg].answer_tsc = event.tsc;
    own.leg.reset();
  }
}

void RemoteCallTally::finish(const model::Life& life, const model::TimeScale& scale) {
  if (!life.id) return;
  OfObject& own = objects_[life.slot];
  own.id = {};
  if (!life.is_selected) return;
  Counts& counts = counts_[key_of(*life.first)];
  ++counts.objects;
  counts.without_child += own.legs.empty() ? 1 : 0;
  counts.seekers += life.first->seeks_remote_parent ? 1 : 0;
  counts.without_parent += life.first->seeks_remote_parent && !life.parent ? 1 : 0;
  for (const Leg& leg : own.legs) {
    RemoteCall& call = calls_[{key_of(*life.first), key_of(*leg.begin)}];
    const auto error_ns = error_between(life.first->trace->placement, leg.begin->trace->placement);
    call.error_ns = error_ns && call.error_ns ? std::max(error_ns, call.error_ns) : std::nullopt;
    if (life.outcome != model::Outcome::complete || leg.begin_tsc < life.begin_tsc ||
        leg.answer_tsc < leg.begin_tsc || leg.answer_tsc > life.last_tsc) {
      ++call.unsplit;
      continue;
    }
    const std::uint64_t arrival_ns = scale.ns(leg.begin_tsc - life.begin_tsc);
    const std::uint64_t answer_ns = scale.ns(leg.answer_tsc - life.begin_tsc);
    call.outbound.add(arrival_ns);
    call.remote.add(answer_ns - arrival_ns);
    call.back.add(scale.ns(life.ticks()) - answer_ns);
  }
}

void RemoteCallTally::consume(const core::Reader& reader, const model::Batch& batch,
                              bool keeps_apart) {
  keeps_apart_ = keeps_apart;
  objects_.resize(reader.tracker().slots());
  counts_.resize(reader.schema().types().size());
  for_each_in_order(
      batch, [&](const model::Event& event) { take(event); },
      [&](const model::Life& life) { finish(life, reader.scale()); });
}

RemoteCalls RemoteCallTally::snapshot(const model::Schema& schema) const {
  RemoteCalls result;
  const auto name_of = [&](std::uint16_t type) {
    return keeps_apart_ ? own_type_name(schema, type) : type_name(schema, type);
  };
  for (const auto& [types, tally] : calls_) {
    RemoteCall& call = result.calls.emplace_back(tally);
    call.caller = name_of(types.first);
    call.callee = name_of(types.second);
  }
  if (counts_.empty()) return result;
  const std::set<std::uint16_t> callers = caller_types(schema);
  for (std::size_t index = 0; index < counts_.size(); ++index) {
    const auto type = static_cast<std::uint16_t>(index);
    const Counts& counts = counts_[type];
    if (counts.objects != 0 && callers.contains(type))
      result.matchings.push_back({name_of(type), true, counts.objects, counts.without_child});
    if (counts.seekers != 0)
      result.matchings.push_back({name_of(type), false, counts.seekers, counts.without_parent});
  }
  return result;
}

}  // namespace shmtrace::analysis
