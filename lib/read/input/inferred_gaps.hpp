// spdk_trace_record leaves no mark where it was overrun, so the objects have to tell.
#pragma once

#include <string>
#include <vector>

#include "formats/spdk/still_source.hpp"

namespace shmtrace::input {

/// For each lane, its gaps in time order. On a lane that `has_loss`, a begin on an open address or
/// a step on an ended one implies a gap: at its longest silence since that address's last event.
[[nodiscard]] std::vector<std::vector<spdk::Silence>> infer_gaps(model::Source& source,
                                                                 const std::vector<bool>& has_loss,
                                                                 const std::string& ends);

}  // namespace shmtrace::input
