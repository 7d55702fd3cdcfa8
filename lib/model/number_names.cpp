#include "model/number_names.hpp"

#include "shared/filter_vm/vm.hpp"

namespace shmtrace::model {

NumberNames::NumberNames(const Tracepoint& tracepoint) {
  for (const NamingRule& rule : tracepoint.rules->namings) {
    if (!vm::glob_matches(rule.tracepoints, tracepoint.name)) continue;
    argument_ = find_number(tracepoint, rule.argument).value_or(UINT32_MAX);
    rule_ = &rule;
  }
}

std::optional<std::uint32_t> find_number(const catalog::Description& tracepoint,
                                         std::string_view name) {
  for (std::uint32_t i = 0; i < tracepoint.arguments.size(); ++i) {
    const catalog::Argument& argument = tracepoint.arguments[i];
    if (argument.name == name && argument.type != catalog::Type::string) return i;
  }
  return std::nullopt;
}

}  // namespace shmtrace::model
