// Names the objects that each of a list of stalls delayed.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "analysis/stalls/stalls.hpp"
#include "model/life.hpp"

namespace shmtrace::analysis {

/// An object is held up if it began by `latest_begin`, and has an event on the thread at or after
/// `resume`. Over one thread's stalls both rise together.
struct Hold {
  std::uint64_t latest_begin = 0;
  std::uint64_t resume = 0;
};

/// Those of `items` that hold up an object, where `items` are in order and have a member `hold`.
template <class Items>
[[nodiscard]] auto holding(Items& items, std::uint64_t begin_tsc, std::uint64_t last_tsc) {
  if (items.empty() || items.back().hold.latest_begin < begin_tsc) [[likely]] {
    return std::pair(items.end(), items.end());
  }
  const auto first = std::partition_point(items.begin(), items.end(), [&](const auto& item) {
    return item.hold.latest_begin < begin_tsc;
  });
  return std::pair(first, std::partition_point(first, items.end(), [&](const auto& item) {
                     return item.hold.resume <= last_tsc;
                   }));
}

class Delays {
 public:
  struct Target {
    Hold hold;
    std::size_t stall;  ///< Its index in the list.
  };
  using TargetsOf = std::function<std::vector<Target>(const model::Stream&)>;

  /// `targets_of` is asked once for each thread.
  Delays(const model::Schema& schema, std::vector<Stall>& stalls, TargetsOf targets_of,
         bool needs_selected = false)
      : schema_(schema),
        stalls_(stalls),
        targets_of_(std::move(targets_of)),
        needs_selected_(needs_selected) {}

  void take(const model::Batch& batch);
  /// Fills in Stall::delayed.
  void finish();

 private:
  struct Found {
    std::uint64_t begin_tsc;
    model::ObjectId id;
  };

  void add(const model::Life& life);

  const model::Schema& schema_;
  std::vector<Stall>& stalls_;
  TargetsOf targets_of_;
  bool needs_selected_;
  std::vector<std::optional<std::vector<Target>>> targets_;  ///< By Stream::index.
  std::map<std::size_t, std::vector<Found>> found_;          ///< By stall.
};

}  // namespace shmtrace::analysis
