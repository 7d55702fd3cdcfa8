#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace shmtrace::model {

/// What a handle in an event's owner field meant from `since` to `until`, both included.
struct Owner {
  std::uint32_t handle = 0;
  std::uint64_t since = 0;
  std::uint64_t until = UINT64_MAX;
  std::string description;
  bool operator==(const Owner&) const = default;
};
using OwnerVisitor = std::function<void(const Owner&)>;

/// The owners of one handle around one moment.
struct OwnerAround {
  std::optional<Owner> latest;             ///< The last to have begun by then.
  std::uint64_t before_next = UINT64_MAX;  ///< The tick before another begins.
};

}  // namespace shmtrace::model
