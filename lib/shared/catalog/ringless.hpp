#pragma once

#include <shmtrace/abi/segment.hpp>

#include <string>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace shmtrace::catalog {

[[nodiscard]] inline std::string describe_shortage(std::uint64_t wanted_bytes,
                                                   std::uint64_t free_bytes, std::string_view name,
                                                   int error) {
  std::string text = "cannot reserve " + format_size(wanted_bytes) + " for " + in_quotes(name) +
                     ": " + errno_text(error);
  if (error != ENOSPC) return text;
  return text + " (" + std::to_string(wanted_bytes) + " bytes needed, " +
         std::to_string(free_bytes) +
         " free); lower ring_size or remove the traces of exited processes with `shmtrace clean`";
}

/// Why a thread has no ring. The application and the readers say the same.
[[nodiscard]] inline std::string describe_ringless(const abi::Ringless& entry,
                                                   const abi::Identity& identity) {
  return "lcore " + std::to_string(entry.thread.lcore) +
         " got no ring, so its events are counted as lost: " +
         (entry.wanted_bytes == 0
              ? "all " + std::to_string(identity.max_threads) + " are in use; raise max_threads"
              : describe_shortage(entry.wanted_bytes, entry.free_bytes, field_text(identity.name),
                                  static_cast<int>(entry.error)));
}

}  // namespace shmtrace::catalog
