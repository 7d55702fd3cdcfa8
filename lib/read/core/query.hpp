// What to read of a trace. Each part that is left out selects everything.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "model/schema.hpp"
#include "read/core/time_bound.hpp"
#include "shared/filter/expression.hpp"
#include "shared/filter/lcore_set.hpp"

namespace shmtrace::core {

/// Objects in flight at one time. Past it old ones are evicted, and count as cut.
inline constexpr std::size_t kDefaultMaxObjects = std::size_t{1} << 18;

/// An id (r2128) or a handle (r@8168586), after "1:" in process 1. Several objects may answer to
/// one: types can share a letter, and begins a tick.
struct ObjectKey {
  char prefix = 0;
  bool is_handle = false;
  std::uint64_t value = 0;  ///< Its number, or the tick of its begin.
  std::uint32_t process = 0;

  /// Throws UsageError.
  [[nodiscard]] static ObjectKey parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool names(model::ObjectId id, std::uint64_t begin_tsc,
                           const model::Schema& schema) const noexcept {
    return (is_handle ? schema.own_tsc(id.type(), begin_tsc) : id.number()) == value &&
           schema.prefix_of(id.type()) == prefix && schema.process_of(id.type()) == process;
  }
};

/// What a pass may spend. No result depends on it.
struct Effort {
  std::size_t threads = 1;
  std::string cache = {};       ///< The folder for indexes, or empty for none.
  std::size_t grain = 32768;    ///< In events: the unit of slices, leads and checkpoints.
  bool is_second_look = false;  ///< An earlier pass has given the warnings.
};

struct Query {
  std::optional<filter::LcoreSet> lcores = {};
  std::string events = {};  ///< An event list, whose words mean something only within a schema.
  std::optional<filter::Expression> filter = {};
  std::optional<TimeBound> since = {};
  std::optional<TimeBound> until = {};
  std::optional<ObjectKey> object = {};  ///< With its ancestors and descendants.
  bool with_descendants = false;         ///< Whether an object is selected if its parent is.

  // These two decide what the objects are.
  std::string ends = {};  ///< An event list, in place of the ends that a format guessed.
  std::size_t max_objects = kDefaultMaxObjects;

  Effort effort = {};

  [[nodiscard]] bool selects_objects() const noexcept {
    return !events.empty() || filter || object;
  }
  [[nodiscard]] bool is_everything() const noexcept {
    return !selects_objects() && !lcores && !since && !until;
  }
  /// The same objects, and all of them.
  [[nodiscard]] Query widened() const {
    Query all{.ends = ends, .max_objects = max_objects, .effort = effort};
    all.effort.is_second_look = true;
    return all;
  }
};

}  // namespace shmtrace::core
