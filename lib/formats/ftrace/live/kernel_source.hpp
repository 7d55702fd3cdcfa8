// A running process and the kernel under it, as one source.
#pragma once

#include <memory>

#include "formats/ftrace/live/session.hpp"
#include "model/source.hpp"

namespace shmtrace::tracefs {

/// Starts `session`, and adds a lane to `inner` for each CPU that one of its threads runs on. A
/// lane keeps its index as others appear, and can be read once. Throws Error.
[[nodiscard]] std::unique_ptr<model::LiveSource> add_kernel_lanes(
    std::unique_ptr<model::LiveSource> inner, std::shared_ptr<Session> session);

}  // namespace shmtrace::tracefs
