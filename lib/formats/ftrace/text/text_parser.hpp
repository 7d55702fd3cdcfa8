#pragma once

#include "formats/ftrace/text/cpu_lanes.hpp"
#include "formats/ftrace/text/text_clock.hpp"

namespace shmtrace::ftrace {

/// Reads the whole text into `lanes`. Its descriptions and notes go to `trace`, and so does word of
/// the lines that could not be read.
void parse_text(const File& file, TextClock& clock, model::Source& trace, CpuLanes& lanes);

}  // namespace shmtrace::ftrace
