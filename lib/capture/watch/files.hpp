// The directory that a watch saves its recordings in.
#pragma once

#include <string>

#include "model/source.hpp"

namespace shmtrace::capture {

/// Creates it if need be. Throws Error unless files can be made there.
void prepare_directory(const std::string& directory);

/// Saves `source` under a new name that tells its application and the wall-clock time of `tsc`,
/// and returns the path. The name appears only once the file is whole. Throws Error.
[[nodiscard]] std::string save_in(const std::string& directory, model::Source& source,
                                  std::uint64_t tsc);

}  // namespace shmtrace::capture
