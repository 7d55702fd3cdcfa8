#include "shared/control/trigger.hpp"

#include "base/strings.hpp"

namespace shmtrace::control {

TriggerCommand parse_trigger(std::string_view text) {
  const auto wrong = [&](const std::string& why) {
    return UsageError("trigger " + in_quotes(text) + " " + why +
                      "; write it like 'traceoff:1 if status < 0'");
  };
  TriggerCommand command;
  std::string_view rest = trim(text);
  command.removes = rest.starts_with('!');
  rest = trim(rest.substr(command.removes ? 1 : 0));
  const std::string_view head = rest.substr(0, rest.find_first_of(" \t"));
  rest = trim(rest.substr(head.size()));

  const std::string_view action = head.substr(0, head.find(':'));
  if (action == action_name(abi::Action::trace_on)) {
    command.action = abi::Action::trace_on;
  } else if (action != action_name(abi::Action::trace_off)) {
    throw wrong("has the action " + in_quotes(action) + ", which is neither traceon nor traceoff");
  }
  if (action != head) {
    // What `events` and ftrace print is accepted too.
    std::string_view count = head.substr(action.size() + 1);
    if (count.starts_with("count=")) count.remove_prefix(6);
    const auto number = parse_unsigned(count);
    if (count != "unlimited" && (!number || *number >= abi::kUnlimited)) {
      throw wrong("has a count that is not a whole number below " +
                  std::to_string(abi::kUnlimited));
    }
    command.count = static_cast<std::uint32_t>(number.value_or(abi::kUnlimited));
  }
  if (rest.empty()) return command;
  if (rest.substr(0, rest.find_first_of(" \t(")) != "if") throw wrong("lacks the word \"if\"");
  command.condition.emplace(rest.substr(2));
  return command;
}

}  // namespace shmtrace::control
