// Reads an SPDK file's tracepoints and owners.
#pragma once

#include <optional>
#include <vector>

#include "shared/catalog/description.hpp"
#include "model/owners.hpp"
#include "formats/spdk/geometry.hpp"

namespace shmtrace::spdk {

/// SPDK's id n is our SHMTRACE_ID_FIRST_USER + n.
[[nodiscard]] std::vector<catalog::Description> read_tracepoints(const File& file,
                                                                 const Geometry& geometry);

/// Those of `count` ids from `first` that have ever been registered.
[[nodiscard]] std::vector<model::Owner> read_owners(const File& file, const Geometry& geometry,
                                                    std::uint32_t first, std::uint32_t count);

}  // namespace shmtrace::spdk
