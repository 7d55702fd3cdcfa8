// Drains a live source into a recording.
#pragma once

#include <functional>

#include "formats/recording/writer.hpp"
#include "model/source.hpp"

namespace shmtrace::capture {

struct RecordHooks {
  /// Asked between rounds. After a yes, the rest is drained.
  std::function<bool()> should_stop = [] { return false; };
  /// Called a few times a second, when all that has been read is in the file.
  std::function<void()> on_flush = [] {};
};

/// Records until the writer is gone or a hook says so, and finishes the recording. If reading
/// fails, the recording is still finished before the Error is passed on.
void record(model::LiveSource& source, recording::Writer& writer, const RecordHooks& hooks = {});

}  // namespace shmtrace::capture
