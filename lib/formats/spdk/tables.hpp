// Reads an SPDK file's tracepoints and owners.
#pragma once

#include <optional>
#include <vector>

#include "formats/spdk/geometry.hpp"
#include "model/owners.hpp"
#include "shared/catalog/description.hpp"

namespace shmtrace::spdk {

/// SPDK's id n is our SHMTRACE_ID_FIRST_USER + n.
[[nodiscard]] std::vector<catalog::Description> read_tracepoints(const File& file,
                                                                 const Geometry& geometry);

/// Those of `count` ids from `first` that have ever been registered.
[[nodiscard]] std::vector<model::Owner> read_owners(const File& file, const Geometry& geometry,
                                                    std::uint32_t first, std::uint32_t count);

/// SPDK does not declare which tracepoints end an object, so this goes by their names.
[[nodiscard]] bool is_end(std::string_view name);

/// SPDK records each state of a Fibre Channel request with the request's address, but declares no
/// type for the last ones. Recordings by earlier releases of ours lack it too.
void add_missing_types(std::vector<catalog::Description>& tracepoints);

}  // namespace shmtrace::spdk
