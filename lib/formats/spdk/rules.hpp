// What SPDK's traces mean, by SPDK's source. They hold for our recordings of it too.
#pragma once

#include "model/rules.hpp"

namespace shmtrace::spdk {

inline constexpr model::Rules kRules{
    .has_guessed_ends = true,
    .dumps_outlast_objects = true,
    .context_argument = "ctx",
    // At a disconnect it frees the requests that were parked, such as those for asynchronous
    // events.
    .parked_step = "*_REQ_EXECUTING",
    .freeing_end = "*_REQ_COMPLETED",
    .has_numbered_types = true,
    .has_numbered_owners = true,
    .has_unsigned_json = true,
    .pins_lcores = true,
    .how_to_enable_events = "start SPDK with -e all, or call its trace_enable_tpoint_group",
    .how_to_enable_objects = "start SPDK with -e all, or with the groups you need",
};

}  // namespace shmtrace::spdk
