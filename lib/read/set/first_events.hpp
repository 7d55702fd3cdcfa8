// Each lane's first event, which tells when a process starts and whether another trace repeats it.
#pragma once

#include <optional>
#include <vector>

#include "read/core/trace_set.hpp"

namespace shmtrace::set {

/// Its origin or its first event, whichever is earlier. Nothing if it has neither.
[[nodiscard]] std::optional<std::uint64_t> start_of(model::Source& source);

/// By process: an earlier one that holds some of the same events, and is no such copy itself.
[[nodiscard]] std::vector<std::optional<std::size_t>> find_copies(const core::TraceSet& traces);

}  // namespace shmtrace::set
