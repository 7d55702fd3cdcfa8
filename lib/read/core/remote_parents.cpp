#include "read/core/remote_parents.hpp"

#include "read/core/tracker.hpp"

namespace shmtrace::core {

const std::vector<model::Tracepoint::Parent>& RemoteParents::types_for(
    const model::Tracepoint& tracepoint) {
  // A running process may gain types.
  if (std::exchange(known_types_, schema_.types().size()) != schema_.types().size()) types_.clear();
  if (tracepoint.index >= types_.size()) types_.resize(tracepoint.index + 1);
  auto& known = types_[tracepoint.index];
  if (known) return *known;
  std::vector<model::Tracepoint::Parent>& found = known.emplace();
  for (const catalog::Relation& relation : tracepoint.remote_parents) {
    if (tracepoint.arguments[relation.argument].type == catalog::Type::string) continue;
    for (std::size_t index = 0; index < known_types_; ++index) {
      const auto type = static_cast<std::uint16_t>(index);
      if (schema_.types()[type].name == relation.type.name)
        found.push_back({relation.argument, type});
    }
  }
  return found;
}

std::uint16_t RemoteParents::type_of(const model::JoinedParent& parent) const {
  const model::Tracepoint* begin = schema_.find(parent.process, parent.record_id);
  return begin != nullptr ? begin->type : model::kNoType;
}

void RemoteParents::take_loss(const model::Event& loss) {
  if (!loss.thread->is_application()) return;
  const std::uint32_t process = loss.thread->process;
  if (process >= blind_until_.size()) blind_until_.resize(process + 1);
  blind_until_[process] = std::max(blind_until_[process], loss.loss().until);
}

void RemoteParents::report(model::Problems& problems) const {
  for (const auto& [key, count] : ambiguous_) {
    const auto& [type, is_by_loss] = key;
    problems.warn(std::to_string(count) + " of the objects " + schema_.title_of(type) + " of " +
                  schema_.info_of(schema_.process_of(type)).path + " have no parent, since " +
                  (is_by_loss ? "another process that may have had the id was losing events"
                              : "several processes had an object open with the id that they name; "
                                "give each client ids of its own"));
  }
  for (const auto& [type, searches] : searches_) {
    if (searches.found != 0) continue;
    problems.warn("none of the " + std::to_string(searches.failed) + " objects " +
                  schema_.title_of(type) + " of " + searches.begin->trace->path +
                  " has a parent, since no " + searches.begin->remote_parents[0].type.name +
                  " with its id was open at the time: the traces are of unrelated runs, or the "
                  "caller's is not among them");
  }
}

const Tracker::Entry* Tracker::find_joined_parent(const model::Event& event) const {
  const std::vector<model::JoinedParent>& joined = event.tracepoint->trace->placement.joined;
  const std::uint64_t number = types_[event.tracepoint->type].next_number;
  if (number >= joined.size() || joined[number].record_id == 0) return nullptr;
  const std::uint16_t type = remote_parents_.type_of(joined[number]);
  if (type == model::kNoType) return nullptr;
  const Entry* entry = types_[type].addresses.find(joined[number].address);
  const bool is_it = entry != nullptr && entry->id == model::ObjectId(type, joined[number].number);
  return is_it && can_be_parent(*entry) ? entry : nullptr;
}

const Tracker::Entry* Tracker::find_remote_parent(const model::Event& event) {
  const model::Tracepoint& tracepoint = *event.tracepoint;
  if (tracepoint.remote_parents.empty()) return find_joined_parent(event);
  if (!event.has_arguments()) return nullptr;
  const Entry* parent = nullptr;
  std::size_t holders = 0;
  std::size_t blind = 0;
  for (const auto& [argument, type] : remote_parents_.types_for(tracepoint)) {
    const std::uint32_t process = schema_.process_of(type);
    // Of several relations, the first that is answered wins.
    if (holders != 0 && schema_.types()[type].name != parent->first->object.name) break;
    const Entry* entry = types_[type].addresses.find(event.number(argument));
    if (entry != nullptr && entry->state == State::open) {
      parent = entry;
      ++holders;
    } else if (process != tracepoint.process && remote_parents_.is_blind(process, event.tsc)) {
      ++blind;
    }
  }
  if (schema_.process_count() > 1) remote_parents_.count_search(tracepoint, holders != 0);
  if (holders == 0) return nullptr;
  if (holders + blind > 1) {
    remote_parents_.count_ambiguous(tracepoint.type, holders == 1);
    return nullptr;
  }
  const bool is_aligned =
      parent->first->trace->placement.circle == tracepoint.trace->placement.circle;
  return is_aligned && can_be_parent(*parent) ? parent : nullptr;
}

}  // namespace shmtrace::core
