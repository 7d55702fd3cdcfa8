#pragma once

#include <algorithm>
#include <string>

#include "model/trace_info.hpp"

namespace shmtrace::analysis {

/// What people call a type. SPDK's have only numbers, so they go by the first words of one of their
/// tracepoints: "BDEV_IO" for BDEV_IO_START.
[[nodiscard]] inline std::string type_name(const catalog::NamedType& type, const std::string& event,
                                           model::Dialect dialect) {
  if (dialect != model::Dialect::spdk) return type.name;
  return event.substr(0, std::min(event.rfind('_'), event.find('_', event.find('_') + 1)));
}

}  // namespace shmtrace::analysis
