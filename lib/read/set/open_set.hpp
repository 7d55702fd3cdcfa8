// Opens any number of traces, of any formats, as one trace set.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "read/input/open.hpp"
#include "read/set/alignment.hpp"

namespace shmtrace::set {

struct ClockOffsets {
  GivenOffsets processes = {};
  std::optional<std::int64_t> kernel = {};

  /// Takes "1=-3ms" or "kernel=20us". Throws UsageError.
  void add(std::string_view text);
};

/// A trace set that owns its sources.
class OpenSet : public core::TraceSet {
 public:
  explicit OpenSet(std::vector<std::unique_ptr<model::Source>> sources);

 private:
  std::vector<std::unique_ptr<model::Source>> owned_;
};

/// Each on its own clock. A path may be a folder, whose files are taken by name. Among several
/// files, a damaged one is reported and left out. Throws Error if one is missing, or none is left.
[[nodiscard]] std::vector<std::unique_ptr<model::Source>> open_all(
    const std::vector<std::string>& paths, model::Problems& problems,
    input::OpenOptions options = {});

/// The same, to follow them as they are written. Throws UsageError if some are running and others
/// may be of another boot.
[[nodiscard]] std::vector<std::unique_ptr<model::LiveSource>> open_all_live(
    const std::vector<std::string>& paths, model::Problems& problems,
    const input::OpenOptions& options);

/// Leaves out those that repeat another. The rest stay on their own clocks, so no Reader takes it.
[[nodiscard]] OpenSet make_unaligned_set(std::vector<std::unique_ptr<model::Source>> sources);

/// Leaves out those that repeat another, and puts the rest on one timeline.
[[nodiscard]] OpenSet make_set(std::vector<std::unique_ptr<model::Source>> sources,
                               const core::Query& query = {}, const ClockOffsets& offsets = {});

}  // namespace shmtrace::set
