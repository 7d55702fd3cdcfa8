// Stalls and their causes as text.
#pragma once

#include "analysis/stalls/stalls.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::output {

void write_stalls_text(const analysis::Stalls& stalls, const Sink& sink);

}  // namespace shmtrace::output
