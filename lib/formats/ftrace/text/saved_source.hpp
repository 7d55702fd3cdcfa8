// A kernel trace that another tool saved, alone or added to an application's.
#pragma once

#include <memory>

#include "base/file.hpp"
#include "formats/ftrace/text/cpu_lanes.hpp"
#include "formats/ftrace/text/saved_clock.hpp"

namespace shmtrace::ftrace {

struct SavedFormat {
  std::string_view name;
  /// Reads the whole file into the lanes. Its descriptions and notes go to the source, and so does
  /// word of what could not be read.
  void (*parse)(const File&, SavedClock&, model::Source&, CpuLanes&);
  /// It is surely a trace, so damage that leaves no event is still damage and not a wrong file.
  bool is_binary = false;
};

/// Its ticks are the timestamps' nanoseconds, or on a clock that counts, the timestamps themselves.
[[nodiscard]] std::unique_ptr<model::Source> open_saved(const SavedFormat& format, const File& file,
                                                        const ClockOptions& clock,
                                                        model::Problems& problems);

/// `trace` with the file's events added on its clock; its own keep their times. Throws if the
/// clocks cannot be aligned or the two do not overlap.
[[nodiscard]] std::unique_ptr<model::Source> merge_saved(const SavedFormat& format,
                                                         std::unique_ptr<model::Source> trace,
                                                         const File& file,
                                                         const ClockOptions& clock);

}  // namespace shmtrace::ftrace
