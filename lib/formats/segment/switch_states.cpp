#include "formats/segment/switch_states.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/strings.hpp"
#include "shared/control/rules.hpp"
#include "shared/control/trigger.hpp"
#include "shared/filter_vm/vm.hpp"

namespace shmtrace::segment {
namespace {

constexpr std::string_view kKey = "switches";

std::string describe_cpumask(const abi::Settings& settings) {
  std::string digits;
  for (const std::uint64_t muted : settings.muted_lcores)
    digits.insert(0, fmt::format("{:016x}", ~muted));
  if (digits.find_first_not_of('f') == std::string::npos) return "all";
  return "0x" + digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

std::string expression_of(const abi::Settings& settings, std::uint32_t number) {
  if (number % abi::kPrograms == 0) return "";
  const abi::Program& program = settings.programs[number % abi::kPrograms];
  return vm::verify(program) ? std::string(field_text(program.text))
                             : "(damaged, so it is ignored)";
}

void write_texts(ByteWriter& out, const std::vector<std::string>& texts) {
  out.number(texts.size());
  for (const std::string& text : texts) out.text(text);
}

std::vector<std::string> read_texts(ByteReader& in) {
  std::vector<std::string> texts(in.number(abi::kMaxRules));
  for (std::string& text : texts) text = in.text();
  return texts;
}

std::vector<std::string> describe_triggers(const abi::Settings& settings,
                                           const abi::TracepointSettings& own) {
  std::vector<std::string> texts;
  for (const abi::Action action : {abi::Action::trace_on, abi::Action::trace_off}) {
    const abi::Trigger& trigger = own.triggers[static_cast<std::size_t>(action)];
    if (trigger.is_set == 0) continue;
    const std::string condition = expression_of(settings, trigger.condition);
    texts.push_back(fmt::format("{}:{}{}", control::action_name(action),
                                trigger.remaining == abi::kUnlimited
                                    ? "unlimited"
                                    : fmt::format("count={}", trigger.remaining),
                                condition.empty() ? "" : " if " + condition));
  }
  return texts;
}

}  // namespace

const TracepointState& SwitchStates::of(const catalog::Description& tracepoint) const {
  static const TracepointState off;
  const auto found = tracepoints.find(tracepoint.id);
  return found != tracepoints.end() ? found->second : off;
}

void attach_switch_states(const File& segment, model::TraceInfo& info) {
  // Kept, since to map and clear its pages takes longer than all the rest.
  thread_local const auto settings = std::make_unique<abi::Settings>();
  if (!segment.read_value(offsetof(abi::Head, control) + offsetof(abi::Control, settings),
                          *settings))
    return;
  ByteWriter out;
  out.number(settings->is_off == 0 ? 1 : 0).text(describe_cpumask(*settings));
  std::vector<std::string> rules;
  for (const control::Rule& rule : control::read_rules(*settings))
    rules.push_back((rule.enables ? "" : "!") + rule.item);
  write_texts(out, rules);
  for (const catalog::Description& tracepoint : info.tracepoints) {
    if (tracepoint.id >= abi::kMaxTracepoints) continue;
    const abi::TracepointSettings& own = settings->tracepoints[tracepoint.id];
    out.number(tracepoint.id)
        .number(own.is_enabled != 0 ? 1 : 0)
        .text(expression_of(*settings, own.filter));
    write_texts(out, describe_triggers(*settings, own));
  }
  info.attach(kKey, out.bytes());
}

std::optional<SwitchStates> attached_switch_states(const model::TraceInfo& info) {
  const auto found = info.attachments.find(kKey);
  if (found == info.attachments.end()) return std::nullopt;
  ByteReader in(found->second.bytes);
  SwitchStates states{in.number() != 0, std::string(in.text()), read_texts(in), {}};
  while (!in.at_end()) {
    const std::uint32_t id = in.number32();
    states.tracepoints[id] = {in.number() != 0, std::string(in.text()), read_texts(in)};
  }
  return states;
}

}  // namespace shmtrace::segment
