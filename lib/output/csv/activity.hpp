// A timeline as CSV.
#pragma once

#include "analysis/timeline/activity.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::output {

void write_activity_csv(const analysis::Activity& activity, const Sink& sink);

}  // namespace shmtrace::output
