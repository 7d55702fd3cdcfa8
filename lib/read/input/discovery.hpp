// Finds segments, ours and SPDK's, in the segment directory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/table/table.hpp"
#include "model/problems.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::input {

struct Segment : formats::Presence {
  std::string path;
  const formats::Format* format = nullptr;  ///< Null if it could not be told.
  bool is_foreign = false;                  ///< It has only the name of a segment.
  std::uint64_t inode = 0;
  std::uint64_t bytes = 0;
  std::string trouble = {};  ///< Why it cannot be read, if so.

  /// As formats::Format::tells_its_start.
  [[nodiscard]] bool tells_its_start() const noexcept {
    return format == nullptr || format->tells_its_start;
  }
  /// "running", "exited", "dead" or "unknown".
  [[nodiscard]] std::string_view state_name() const noexcept;
};

/// Which process is meant. Each part is optional.
struct Wanted {
  std::string name = {};
  std::optional<std::uint32_t> pid = {};
  std::optional<std::uint32_t> shm_id = {};

  [[nodiscard]] bool matches(const Segment& segment) const noexcept;
  [[nodiscard]] bool is_anything() const noexcept { return name.empty() && !pid && !shm_id; }
};

/// What a file's name says of its process, if it is NAME_trace.pidPID, NAME_trace.ID or
/// NAME_tracepoints.
[[nodiscard]] std::optional<Segment> parse_segment_path(const std::string& path);

/// Nothing unless it is a regular file with such a name.
[[nodiscard]] std::optional<Segment> examine_segment(const std::string& path);
void sort_by_age(std::vector<Segment>& segments);

/// Oldest first.
[[nodiscard]] std::vector<Segment> find_segments(const Wanted& wanted = {});

/// The only live segment that matches, or else the newest. Says which it took if there was a
/// choice. Throws Error if there is none, or several are live.
[[nodiscard]] Segment choose_segment(const Wanted& wanted, model::Problems& problems);

/// Removes the segment if its process is known to be gone. Throws Error if that is not allowed.
[[nodiscard]] bool remove_if_dead(const Segment& segment);

}  // namespace shmtrace::input
