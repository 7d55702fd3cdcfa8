#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace shmtrace::app {

/// Whether one of this process's descendants has that file mapped.
[[nodiscard]] bool is_used_by_descendant(const std::string& path);

/// Whether one of them runs a program that is linked with shmtrace or SPDK's tracer. `known` keeps
/// the ids of those that do, since finding out may mean reading the program.
[[nodiscard]] bool has_traceable_descendant(std::set<std::uint64_t>& known);

}  // namespace shmtrace::app
