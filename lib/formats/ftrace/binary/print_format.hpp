// What an event's print format says of its fields that their types do not.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "shared/catalog/description.hpp"

struct tep_event;

namespace shmtrace::ftrace {

/// The fields that the kernel itself prints as a function's name, with %ps or its like.
[[nodiscard]] std::set<std::string> function_fields(const tep_event& event);

/// The letters of sched_switch's states, whose numbers differ between kernels.
[[nodiscard]] std::vector<catalog::Enumerator> task_states(const tep_event& event);

}  // namespace shmtrace::ftrace
