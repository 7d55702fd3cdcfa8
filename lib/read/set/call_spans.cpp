#include "read/set/call_spans.hpp"

#include "read/core/reader.hpp"

namespace shmtrace::set {
namespace {

std::uint64_t call_key(const std::string& type, std::uint64_t value) {
  return std::hash<std::string>()(type) + value * 0x9e3779b97f4a7c15;
}

}  // namespace

std::set<std::string> remote_parent_types(const model::TraceInfo& info) {
  std::set<std::string> names;
  for (const catalog::Description& tracepoint : info.tracepoints) {
    for (const catalog::Relation& relation : tracepoint.remote_parents)
      names.insert(relation.type.name);
  }
  return names;
}

void read_call_spans(model::Source& source, const core::Query& query, const BaseClock& clock,
                     const std::set<std::string>& types, std::vector<CallSpan>& spans) {
  core::Query all = query.widened();
  if (!source.info().rules->has_guessed_ends) all.ends.clear();
  core::Reader reader(source, all);
  std::vector<std::vector<std::uint64_t>> parents;  // By slot: the keys that it names.
  const auto on_event = [&](const model::Event& event) {
    if (event.link != model::Link::begins) return;
    std::vector<std::uint64_t>& keys = parents[event.life->slot];
    keys.clear();
    if (event.parent || !event.has_arguments()) return;
    for (const catalog::Relation& relation : event.tracepoint->remote_parents)
      keys.push_back(call_key(relation.type.name, event.number(relation.argument)));
  };
  const auto on_finished = [&](const model::Life& life) {
    if (life.outcome != model::Outcome::complete) return;
    const Ns begin = clock.of(life.begin_tsc);
    const Ns end = clock.of(life.last_tsc);
    for (const std::uint64_t key : parents[life.slot]) spans.push_back({begin, end, key, false});
    const std::string& type = life.first->object.name;
    if (types.contains(type)) spans.push_back({begin, end, call_key(type, life.address), true});
  };
  for (model::Batch batch; reader.next(batch);) {
    parents.resize(reader.tracker().slots());
    for_each_in_order(batch, on_event, on_finished);
  }
}

}  // namespace shmtrace::set
