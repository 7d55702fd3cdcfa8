#pragma once

#include "base/file.hpp"

namespace shmtrace::spdk {

enum class Liveness { live, dead, unknown };

/// SPDK holds no lock. This asks whether any process has the file open or mapped for writing, which
/// is right across containers and reused process ids; it is unknown without the right to ask.
[[nodiscard]] Liveness probe_liveness(const File& file);

}  // namespace shmtrace::spdk
