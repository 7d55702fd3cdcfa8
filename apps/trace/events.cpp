#include <fmt/core.h>

#include <algorithm>

#include "base/strings.hpp"
#include "shared/filter/event_list.hpp"
#include "output/json/document.hpp"
#include "output/common/sink.hpp"
#include "output/text/table.hpp"
#include "formats/segment/switch_states.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

using catalog::Description;
using output::Json;
using segment::SwitchStates;

struct Group {
  std::string name;
  std::uint32_t number;
  std::vector<const Description*> tracepoints;
};

std::string mask_of(std::uint32_t bit) { return bit < 64 ? hex(std::uint64_t{1} << bit) : "-"; }

std::vector<Group> group(const std::vector<Description>& tracepoints, const std::string& list) {
  const filter::EventList wanted(list.empty() ? "all" : list, tracepoints);
  wanted.require_known(tracepoints);
  std::map<std::pair<std::uint32_t, std::string>, std::vector<const Description*>> members;
  for (const Description& each : tracepoints) {
    if (wanted.covers(each)) members[{each.group_number, each.group}].push_back(&each);
  }
  std::vector<Group> groups;
  groups.reserve(members.size());
  for (auto& [key, descriptions] : members)
    groups.push_back({key.second, key.first, std::move(descriptions)});
  return groups;
}

struct Field {
  catalog::Argument shape;
  std::string remark;
};

std::vector<Field> fields_of(const Description& tracepoint) {
  using catalog::Type;
  std::vector<Field> fields;
  if (tracepoint.id < model::kFirstKernelId) {
    fields = {{{"owner", Type::string, SHMTRACE_MAX_STRING}, ""},
              {{"size"}, ""},
              {{"object", Type::pointer}, ""}};
  }
  for (std::size_t i = 0; i < tracepoint.arguments.size(); ++i) {
    const catalog::Argument& argument = tracepoint.arguments[i];
    std::vector<std::string> remarks;
    for (const auto& named : argument.enumerators) {
      remarks.push_back(fmt::format("{}={}", named.name, static_cast<std::int64_t>(named.value)));
    }
    for (const auto& relation : tracepoint.relations) {
      if (relation.argument == i) remarks.push_back("parent " + relation.type.name);
    }
    fields.push_back({argument, join(remarks, ", ")});
  }
  return fields;
}

std::string type_name(const catalog::Argument& argument) {
  if (argument.type > catalog::Type::signed_integer) return std::string(name_of(argument.type));
  return fmt::format("{}{}", argument.type == catalog::Type::signed_integer ? 'i' : 'u',
                     8 * std::uint64_t{argument.size});
}

bool is_signed(const catalog::Argument& argument) {
  return argument.type == catalog::Type::signed_integer || argument.type == catalog::Type::floating;
}

std::string role_of(const Description& tracepoint) {
  constexpr std::array<std::string_view, 4> kRoles = {"none", "begins", "step", "ends"};
  return std::string(kRoles[static_cast<std::size_t>(tracepoint.role)]);
}

Json as_json(const Description& tracepoint, const std::optional<SwitchStates>& states) {
  Json json = {{"name", tracepoint.name},
               {"mask", mask_of(tracepoint.index_in_group)},
               {"role", role_of(tracepoint)}};
  if (!tracepoint.object.name.empty()) json["object_type"] = tracepoint.object.name;
  json["fields"] = Json::array();
  for (const auto& [shape, remark] : fields_of(tracepoint)) {
    json["fields"].push_back({{"name", shape.name},
                              {"type", type_name(shape)},
                              {"size", shape.size},
                              {"signed", is_signed(shape)}});
  }
  if (!states) return json;
  const segment::TracepointState& state = states->of(tracepoint);
  json["enabled"] = state.is_enabled;
  json["filter"] = state.filter.empty() ? Json(nullptr) : Json(state.filter);
  json["triggers"] = state.triggers;
  return json;
}

Json as_json(const std::vector<Group>& groups, const std::optional<SwitchStates>& states) {
  Json json = Json::object();
  if (states)
    json = {{"on", states->is_on}, {"cpumask", states->cpumask}, {"rules", states->rules}};
  json["groups"] = Json::array();
  for (const Group& each : groups) {
    Json tracepoints = Json::array();
    for (const Description* tracepoint : each.tracepoints)
      tracepoints.push_back(as_json(*tracepoint, states));
    json["groups"].push_back(
        {{"name", each.name}, {"mask", mask_of(each.number)}, {"tracepoints", tracepoints}});
  }
  return json;
}

std::string format_of(const Description& tracepoint) {
  output::Table table({"", "", "", ""});
  for (const auto& [shape, remark] : fields_of(tracepoint)) {
    table.add({fmt::format("field:{} {};", type_name(shape), shape.name),
               fmt::format("size:{};", shape.size), fmt::format("signed:{:d};", is_signed(shape)),
               remark});
  }
  return table.text("      ");
}

std::string as_text(const Group& group, const std::optional<SwitchStates>& states,
                    bool shows_format) {
  output::Table table({"", ">", "", "", ""});
  for (const Description* tracepoint : group.tracepoints) {
    std::vector<std::string> checks;
    std::string on;
    if (states) {
      const segment::TracepointState& state = states->of(*tracepoint);
      on = state.is_enabled ? "on" : "off";
      if (!state.filter.empty()) checks.push_back("filter: " + state.filter);
      for (const std::string& trigger : state.triggers) checks.push_back("trigger: " + trigger);
    }
    const catalog::NamedType& type = tracepoint->object;
    table.add({tracepoint->name, mask_of(tracepoint->index_in_group), on,
               type.name.empty()
                   ? ""
                   : fmt::format("{} {} ({})", role_of(*tracepoint), type.name, type.prefix),
               join(checks, "; ")});
  }
  output::Table title({"", ""});
  title.add({group.name, mask_of(group.number)});
  std::string text = title.text();
  const std::string rows = table.text("  ");
  const std::vector<std::string_view> lines = split(rows, '\n');
  for (std::size_t i = 0; i < group.tracepoints.size(); ++i) {
    text.append(lines[i]).append("\n").append(shows_format ? format_of(*group.tracepoints[i]) : "");
  }
  return text;
}

class Events : public Command {
 public:
  void declare(Flags& flags) override {
    choice_.declare(flags);
    flags.text("-e,--events", "LIST", list_, "Only these tracepoints");
    flags.positional("LIST", list_, "The same as -e");
    flags.toggle("--format", shows_format_,
                 "Add each tracepoint's fields, with type, size and sign");
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    const auto source = input::open_live(choice_.path(problems), problems);
    const std::optional<SwitchStates> states = segment::attached_switch_states(source->info());
    const std::vector<Group> groups = group(source->info().tracepoints, list_);
    if (is_json_) {
      output::print(output::json_text(as_json(groups, states)));
      return kSuccess;
    }
    if (states) {
      output::Table head({"", ""});
      head.add({"tracing:", states->is_on ? "on" : "off"});
      head.add({"cpumask:", states->cpumask});
      head.add({"rules:", states->rules.empty() ? "none" : join(states->rules, ",")});
      output::print(head.text());
    }
    for (const Group& each : groups)
      output::print((states || &each != groups.data() ? "\n" : "") +
                    as_text(each, states, shows_format_));
    return kSuccess;
  }

 private:
  TraceChoice choice_;
  std::string list_;
  bool shows_format_ = false;
  bool is_json_ = false;
};

const Registration kEvents(
    {"events", Section::read,
     "List the groups and tracepoints, with their switches, filters and triggers",
     "shmtrace events -s nvmf_tgt --format", make<Events>});

}  // namespace
}  // namespace shmtrace::app
