#pragma once

#include "analysis/latency/remote_calls.hpp"
#include "output/json/document.hpp"

namespace shmtrace::output {

/// Adds the keys `calls` and `matching`, if any object looked for a partner in another process.
void add_remote_calls(Json& document, const analysis::RemoteCalls& remote);

}  // namespace shmtrace::output
