// The names of this process's functions, for the globs of a filter. Async-signal-safe.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <span>
#include <string_view>

namespace shmtrace::functions {

/// The name of the function at `address` as graphs show it, made in `room`; or "" if it has none.
/// The first call for a module reads its symbol table.
[[nodiscard]] std::string_view function_name(std::uintptr_t address, abi::Location location,
                                             std::span<char> room) noexcept;

}  // namespace shmtrace::functions
