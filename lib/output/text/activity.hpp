// A timeline as lines of bars for the terminal.
#pragma once

#include "analysis/timeline/activity.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::output {

/// More intervals than this go on in further blocks.
inline constexpr std::size_t kMostBars = 72;
void write_activity_text(const analysis::Activity& activity, const Sink& sink);

}  // namespace shmtrace::output
