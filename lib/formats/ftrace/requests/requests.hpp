// Block and NVMe requests as objects.
#pragma once

#include <memory>
#include <span>

#include "formats/ftrace/requests/rules.hpp"
#include "model/source.hpp"

namespace shmtrace::ftrace {

/// The same events, but those of the kernel that belong to a request have its number as their
/// object, and a description with their role in it. `trace` itself if it has none, or has them so.
[[nodiscard]] std::unique_ptr<model::Source> with_requests(std::unique_ptr<model::Source> trace,
                                                           std::span<const RequestRule> rules);

}  // namespace shmtrace::ftrace
