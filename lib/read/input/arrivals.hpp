#pragma once

#include <map>
#include <tuple>

#include "read/input/discovery.hpp"
#include "read/input/recent_runs.hpp"

namespace shmtrace::input {

/// Notices the runs of an application as they start. It knows an earlier run by its file and not by
/// its time, since the wall clock can step, and it opens a file again only if that may have
/// changed.
class Arrivals {
 public:
  /// Segments that are dead by now are of earlier runs.
  Arrivals(Wanted wanted, model::Problems& problems);

  /// The matching segments that are live, or that came and have not been taken; oldest first.
  /// Warns of one that stays unreadable.
  [[nodiscard]] std::vector<Segment> look();
  /// The first of those, which is then taken. Throws Error if several are live.
  [[nodiscard]] std::optional<Segment> take_next();
  /// Once dead, it is not offered again.
  void take(const Segment& segment);

  /// How long to sleep so that looking takes a few percent of a core, however many files there are.
  [[nodiscard]] std::uint64_t nap_ns() const noexcept { return nap_ns_; }

 private:
  using Stamp = std::tuple<std::uint64_t, std::int64_t, std::int64_t, std::int64_t>;
  struct Known {
    Segment segment;
    Stamp stamp = {};
    std::uint64_t look = 0;  ///< The last that found it.
    std::uint64_t troubled_since_ns = 0;
    bool is_taken = false;
  };

  void update(const std::string& path, Known& known);
  void report_trouble(Known& known);

  Wanted wanted_;
  model::Problems& problems_;
  std::map<std::string, Known, std::less<>> known_;  ///< By file name.
  RecentRuns past_;
  std::uint64_t looks_ = 0;
  std::uint64_t nap_ns_ = 0;
};

}  // namespace shmtrace::input
