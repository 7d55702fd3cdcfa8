// What the user asked to see.
#pragma once

#include <cstddef>
#include <string>

#include "read/core/tracker.hpp"

namespace shmtrace::core {

/// As typed. An empty string selects everything.
struct Selection {
  std::string lcores = {};
  std::string events = {};
  std::string filter = {};
  std::string since = {};
  std::string until = {};
  std::string id = {};
  std::string ends = {};
  std::size_t max_objects = kDefaultMaxObjects;

  [[nodiscard]] bool is_everything() const noexcept {
    return lcores.empty() && events.empty() && filter.empty() && since.empty() && until.empty() &&
           id.empty();
  }
};

}  // namespace shmtrace::core
