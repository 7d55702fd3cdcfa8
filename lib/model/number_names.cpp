#include "model/number_names.hpp"

namespace shmtrace::model {

NumberNames::NumberNames(const Tracepoint& tracepoint) {
  for (const NamingRule& rule : tracepoint.rules->namings) {
    if (!tracepoint.is_named(rule.tracepoints)) continue;
    argument_ = tracepoint.number_named(rule.argument).value_or(UINT32_MAX);
    rule_ = &rule;
  }
}

}  // namespace shmtrace::model
