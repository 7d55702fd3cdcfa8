// A timeline as JSON.
#pragma once

#include "analysis/timeline/activity.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::output {

void write_activity_json(const analysis::Activity& activity, const Sink& sink);

}  // namespace shmtrace::output
