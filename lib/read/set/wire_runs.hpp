// A process's commands and requests, in the order in which each connection carried them.
#pragma once

#include <optional>
#include <vector>

#include "read/core/query.hpp"

namespace shmtrace::set {

/// A host's command, or a target's request.
struct Message {
  std::uint64_t begin_tsc = 0;
  /// When a command succeeded, or a request's answer was ready; 0 if that is not known.
  std::uint64_t answer_tsc = 0;
  std::uint64_t key = 0;  ///< Of its direction, first block and length; 0 agrees with all.
  std::uint64_t address = 0;
  std::uint64_t number = 0;  ///< As in its id.
};

/// What one connection carried between two gaps of its thread.
struct WireRun {
  std::optional<std::uint64_t> queue;  ///< An older target does not say.
  std::vector<Message> messages = {};
  std::vector<std::pair<std::size_t, std::size_t>> taken = {};  ///< The ranges that are joined.
};

/// Of the queues for I/O.
struct WireSide {
  std::uint32_t record_id = 0;  ///< Of the tracepoint that begins them.
  std::vector<WireRun> runs = {};
};

/// These read `source`, whose rules have a wire.
[[nodiscard]] WireSide read_commands(model::Source& source, const core::Query& query);
[[nodiscard]] WireSide read_requests(model::Source& source, const core::Query& query);

}  // namespace shmtrace::set
