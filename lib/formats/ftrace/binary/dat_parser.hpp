// Kernel events from trace-cmd's own files, of version 6 or 7.
#pragma once

#include "formats/ftrace/text/saved_source.hpp"

namespace shmtrace::ftrace {

[[nodiscard]] bool is_dat(const File& file);

/// Takes the events of every instance. Whatever cannot be read is damage, and a loss on its CPU.
void parse_dat(const File& file, SavedClock& clock, model::Source& trace, CpuLanes& lanes);

inline constexpr SavedFormat kDat{"trace.dat", parse_dat, true};

}  // namespace shmtrace::ftrace
