#pragma once

#include <memory>

#include "model/source.hpp"

namespace shmtrace::set {

/// `source` with all its times on a timeline of `rate`, by the clock of its placement.
[[nodiscard]] std::unique_ptr<model::Source> retime(std::unique_ptr<model::Source> source,
                                                    std::uint64_t rate);

/// `source` with the kernel's events later by `ns`.
[[nodiscard]] std::unique_ptr<model::Source> shift_kernel(std::unique_ptr<model::Source> source,
                                                          std::int64_t ns);

}  // namespace shmtrace::set
