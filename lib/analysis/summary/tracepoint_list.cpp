#include "analysis/summary/tracepoint_list.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "base/strings.hpp"
#include "shared/filter/event_list.hpp"

namespace shmtrace::analysis {
namespace {

using catalog::Description;
using catalog::Type;

std::string mask_of(std::uint32_t bit) { return bit < 64 ? hex(std::uint64_t{1} << bit) : "-"; }

ListedField listed_field(const catalog::Argument& argument, std::string remark = {}) {
  const bool is_signed = argument.type == Type::signed_integer;
  return {argument.name,
          argument.type > Type::signed_integer
              ? std::string(name_of(argument.type))
              : fmt::format("{}{}", is_signed ? 'i' : 'u', 8 * std::uint64_t{argument.size}),
          argument.size, is_signed || argument.type == Type::floating, std::move(remark)};
}

std::vector<ListedField> fields_of(const Description& tracepoint) {
  std::vector<ListedField> fields;
  if (tracepoint.id < model::kFirstKernelId) {
    fields = {listed_field({"owner", Type::string, SHMTRACE_MAX_STRING}), listed_field({"size"}),
              listed_field({"object", Type::pointer})};
  }
  for (std::size_t i = 0; i < tracepoint.arguments.size(); ++i) {
    const catalog::Argument& argument = tracepoint.arguments[i];
    std::vector<std::string> remarks;
    for (const auto& named : argument.enumerators) {
      remarks.push_back(fmt::format("{}={}", named.name, static_cast<std::int64_t>(named.value)));
    }
    for (const auto& [relations, words] : {std::pair(&tracepoint.relations, "parent "),
                                           {&tracepoint.remote_parents, "remote parent "},
                                           {&tracepoint.waits, "waits for "}}) {
      for (const catalog::Relation& relation : *relations) {
        if (relation.argument == i) remarks.push_back(words + relation.type.name);
      }
    }
    fields.push_back(listed_field(argument, join(remarks, ", ")));
  }
  return fields;
}

std::string role_of(const Description& tracepoint) {
  constexpr std::array<std::string_view, 4> kRoles = {"none", "begins", "step", "ends"};
  return std::string(kRoles[static_cast<std::size_t>(tracepoint.role)]);
}

/// The events of the kernel's requests have moved to copies of their description that have a role.
bool is_superseded(const Description& tracepoint, const model::TraceInfo& info) {
  return tracepoint.id >= model::kFirstKernelId && tracepoint.role == catalog::Role::none &&
         std::ranges::any_of(info.tracepoints, [&](const Description& other) {
           return other.role != catalog::Role::none && other.name == tracepoint.name;
         });
}

}  // namespace

TracepointList list_tracepoints(const model::TraceInfo& info, const std::string& events) {
  TracepointList list{segment::attached_switch_states(info), {}};
  const filter::EventList wanted(events.empty() ? "all" : events, info.tracepoints);
  wanted.require_known(info.tracepoints);
  std::map<std::pair<std::uint32_t, std::string>, std::vector<ListedTracepoint>> members;
  for (const Description& each : info.tracepoints) {
    if (!wanted.covers(each) || is_superseded(each, info)) continue;
    members[{each.group_number, each.group}].push_back(
        {each.name, mask_of(each.index_in_group), role_of(each), each.object, fields_of(each),
         list.switches ? std::optional(list.switches->of(each)) : std::nullopt, each.form,
         each.log});
  }
  for (auto& [key, tracepoints] : members) {
    list.groups.push_back({key.second, mask_of(key.first), std::move(tracepoints)});
  }
  return list;
}

}  // namespace shmtrace::analysis
