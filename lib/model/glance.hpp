// A first look at a lane, which sees no more of an event than its object and one argument.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

namespace shmtrace::model {

struct Sighting {
  std::uint64_t tsc;
  std::uint64_t object;
  std::uint64_t argument;
  std::uint32_t record_id;
};

/// What is wanted of one tracepoint's events.
struct Interest {
  bool is_wanted = false;
  std::optional<std::uint32_t> argument = {};  ///< It holds a number.
};

/// A format offers this where it costs much less than reading. Any thread may call it.
class Glancer {
 public:
  using Visitor = std::function<void(std::span<const Sighting>)>;
  virtual ~Glancer() = default;

  /// A lane's parts follow one another.
  [[nodiscard]] virtual std::size_t part_count(std::size_t lane) const = 0;
  /// Gives the wanted events in written order. `interests` is by record id.
  virtual void glance(std::size_t lane, std::size_t part, std::span<const Interest> interests,
                      const Visitor& visit) const = 0;
};

}  // namespace shmtrace::model
