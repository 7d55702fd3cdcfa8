// What is known of a trace beforehand, and what a pass learns of it for the next.
//
// An outline says where events lie and how many objects they begin. It comes from the recorder, or
// from the first whole pass. Checkpoints hold the objects in flight at some moments. Both only
// save time: no result depends on them.
#pragma once

#include <memory>
#include <vector>

#include "model/source.hpp"
#include "read/core/query.hpp"

namespace shmtrace::core {

class Tracker;

/// The source's own, or else one from an earlier pass or from the cache. Null without any.
[[nodiscard]] const model::Outline* outline_of(model::Source& source, const Effort& effort);

/// Those that hold for the objects of this query, in order.
[[nodiscard]] const std::vector<model::Checkpoint>& checkpoints_of(model::Source& source,
                                                                   const Query& query);

/// Adds to a source's index during a pass that knows everything before the point where it starts.
/// What it has gained goes to the cache when it is destroyed.
class IndexKeeper {
 public:
  IndexKeeper(model::Source& source, const Query& query);
  IndexKeeper(const IndexKeeper&) = delete;
  IndexKeeper& operator=(const IndexKeeper&) = delete;
  ~IndexKeeper();

  /// For a source without an outline: the lane, outlined as it is read.
  [[nodiscard]] std::unique_ptr<model::Lane> open_outlined(std::size_t lane);
  /// When every lane that it gave has been read to its end.
  void keep_outline();

  /// After `events` more. The tracker has had every event before `next_tsc`, and no other.
  void advance(std::size_t events, std::uint64_t next_tsc, const Tracker& tracker);

 private:
  model::Source& source_;
  Query query_;
  std::vector<bool> begins_;  ///< By record id.
  model::Outline outline_;
  std::uint64_t events_to_checkpoint_;
  bool has_new_outline_ = false;
  bool has_new_checkpoints_ = false;
};

}  // namespace shmtrace::core
