#include "shared/control/tracers.hpp"

#include "base/error.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"
#include "shared/control/area.hpp"

namespace shmtrace::control {
namespace {

abi::Globs pack_globs(const std::string& flag, const std::vector<std::string>& items) {
  std::string packed;
  for (const std::string& item : items) {
    std::string lines = item;
    int open = 0;  // A comma in a template's arguments or a character class is part of the glob.
    for (char& each : lines) {
      open += each == '<' || each == '[' ? 1 : each == '>' || each == ']' ? -1 : 0;
      if (each == ',' && open <= 0) each = '\n';
    }
    for (const std::string_view glob : split(lines, '\n')) {
      if (trim(glob).empty()) throw UsageError(flag + " " + in_quotes(item) + " has an empty glob");
      packed.append(trim(glob)).push_back('\n');
    }
  }
  abi::Globs globs{};
  if (packed.size() >= globs.size()) {
    throw UsageError("the globs of " + flag + " take " + std::to_string(packed.size()) +
                     " bytes, and the limit is " + std::to_string(globs.size() - 1) +
                     "; use wildcards");
  }
  set_field_text(globs, packed);
  return globs;
}

void set_call_records(abi::Head& head, std::uint32_t is_enabled) noexcept {
  abi::Settings& settings = head.control.settings;
  for (const std::uint32_t id : {SHMTRACE_ID_FUNCTION_ENTRY, SHMTRACE_ID_FUNCTION_EXIT}) {
    abi::shared(settings.tracepoints[id].is_enabled).store(is_enabled);
  }
  publish(settings, head.switches);
}

}  // namespace

abi::FunctionFilter make_function_filter(const FunctionChoice& choice) {
  abi::FunctionFilter filter{0, choice.max_depth,
                             pack_globs(spelled(Setting::root_functions), choice.root),
                             pack_globs(spelled(Setting::only_functions), choice.only),
                             pack_globs(spelled(Setting::skipped_functions), choice.skip)};
  filter.checksum = abi::checksum_of(filter);
  return filter;
}

void start_function_tracer(abi::Head& head, const abi::FunctionFilter& filter) noexcept {
  stop_function_tracer(head);  // So that no thread goes by a filter that is half written.
  copy_shared(head.control.settings.functions.filter, filter);
  set_call_records(head, 1);
}

void stop_function_tracer(abi::Head& head) noexcept { set_call_records(head, 0); }

void set_stack_tracer(abi::Head& head, bool is_on) noexcept {
  abi::Settings& settings = head.control.settings;
  abi::shared(settings.tracepoints[abi::kStackTracerId].is_enabled).store(is_on ? 1 : 0);
  publish(settings, head.switches);
}

void reset_stack_tracer(abi::Head& head) noexcept {
  abi::shared(head.control.settings.functions.stack_epoch).fetch_add(1);
  publish(head.control.settings, head.switches);
}

}  // namespace shmtrace::control
