// Finds segments, ours and SPDK's, in the segment directory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/problems.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::input {

struct Segment {
  std::string path;
  std::string name;
  std::optional<std::uint32_t> pid;
  std::optional<std::uint32_t> shm_id;
  bool is_spdk = false;
  bool is_foreign = false;  ///< It has only the name of a segment.
  /// Nothing if that cannot be told: an SPDK file of another user, or a file that we may not read.
  std::optional<bool> is_live;
  model::RunState state = model::RunState::unknown;
  std::uint64_t inode = 0;
  std::uint64_t bytes = 0;
  std::uint64_t started_wall_ns = 0;
  std::uint64_t launch_token = 0;
  std::string trouble = {};  ///< Why it cannot be read, if so.

  /// "running", "exited", "dead" or "unknown".
  [[nodiscard]] std::string_view state_name() const noexcept;
};

/// What -s, -p and -i say. Each part is optional.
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
