// Tells a host's connections apart, where its events name only the queue and every peer has a
// queue of that number.
#pragma once

#include <map>
#include <vector>

#include "model/event.hpp"
#include "model/source.hpp"

namespace shmtrace::core {

/// A connection is a queue's number and the address of its array of commands, from one connect to
/// the next. They are numbered from 0 in the order of their first commands.
class Connections {
 public:
  /// Reads `source`, whose rules have a wire.
  explicit Connections(model::Source& source);

  [[nodiscard]] bool empty() const noexcept { return starts_.empty(); }
  /// Nothing unless `event` submits a command of that source.
  [[nodiscard]] std::optional<std::uint32_t> of(const model::Event& event) const;

 private:
  using Array = std::pair<std::uint32_t, std::uint64_t>;  ///< The queue, and the first address.
  struct Start {
    std::uint64_t tsc;
    std::uint32_t number = 0;
  };

  std::uint32_t record_id_ = 0;
  std::uint32_t slot_argument_ = 0;
  std::uint64_t stride_ = 0;
  std::map<Array, std::vector<Start>> starts_;
};

}  // namespace shmtrace::core
