#pragma once

#include <string>

#include "analysis/latency/remote_calls.hpp"

namespace shmtrace::output {

/// A table for each kind of call between processes, and then what found no partner.
[[nodiscard]] std::string remote_calls_text(const analysis::RemoteCalls& remote);

}  // namespace shmtrace::output
