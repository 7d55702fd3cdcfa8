// Streams a reader's selected events in one of the three forms.
#pragma once

#include <functional>

#include "output/common/formatter.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::output {

/// Returns the number of events written, losses and changes aside.
std::uint64_t dump(core::Reader& reader, const DumpOptions& options, const Sink& sink);

/// Writes events as they happen, until the writer is gone or `should_stop` says so. `reader`
/// follows a live source, and the form is not Form::json.
void follow(core::Reader& reader, const DumpOptions& options, const Sink& sink,
            const std::function<bool()>& should_stop);

}  // namespace shmtrace::output
