#include "read/input/witness.hpp"

#include <algorithm>

#include "shared/filter_vm/vm.hpp"

namespace shmtrace::input {

std::vector<WitnessRole> witness_roles(const model::Schema& schema) {
  const model::Rules& rules = *schema.info_of(0).rules;
  std::vector<bool> can_witness(schema.types().size());
  for (const model::Tracepoint& each : schema.tracepoints()) {
    if (each.type != model::kNoType && each.role == catalog::Role::begins &&
        std::ranges::count(rules.witness_begins, each.name) != 0) {
      can_witness[each.type] = schema.has_end(each.type);
    }
  }
  std::vector<WitnessRole> roles;
  for (const model::Tracepoint& each : schema.tracepoints()) {
    if (each.type == model::kNoType) continue;
    roles.resize(std::max<std::size_t>(roles.size(), each.id + 1));
    roles[each.id] = {
        each.role, can_witness[each.type],
        each.role == catalog::Role::step && vm::glob_matches(rules.step_after_end, each.name),
        each.type, each.context_argument};
  }
  return roles;
}

}  // namespace shmtrace::input
