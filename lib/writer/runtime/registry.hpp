// Descriptions, kept by the process and mirrored into each of its segments.
// The caller holds Process::registry_mutex.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "shared/catalog/description.hpp"
#include "shared/catalog/entries.hpp"

namespace shmtrace::runtime {

/// Throws Error unless it is one that can be traced.
[[nodiscard]] catalog::Description copy_description(const shmtrace_description& from);

/// Adds a user to the tracepoint that `describe` gives, which is added if it is new, and returns
/// its number. A failure leaves a note that has `name`, and throws Error.
[[nodiscard]] std::uint32_t register_tracepoint(
    std::string_view name, const std::function<catalog::Description()>& describe);

/// Appends an entry to the catalog. Throws Error if it is full.
void add_to_catalog(catalog::EntryKind kind, const ByteWriter& fields);

/// Something that the user must hear of although no caller can be told: it goes into the start-up
/// notice and into the segment, where every reader prints it.
void add_note(const std::string& text);

/// Throws Error unless this is a name that event lists and dumps can carry.
void require_name(const char* what, const char* name);
void require_prefix(const char* name, char prefix);

}  // namespace shmtrace::runtime
