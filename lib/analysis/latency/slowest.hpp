// Keeps the slowest few of any number of objects.
#pragma once

#include <vector>

#include "model/life.hpp"

namespace shmtrace::analysis {

/// Enough of a complete object to find it again.
struct SlowObject {
  model::ObjectId id;
  std::uint64_t begin_tsc;
  std::uint64_t ticks;
  std::uint64_t family_begin_tsc;
  model::Life::Ancestors ancestors;
  std::size_t layer = 0;  ///< In Latencies::layers.
};

/// What it keeps does not depend on the order in which objects are offered.
class SlowestObjects {
 public:
  static constexpr std::size_t kMostListed = 1000;

  explicit SlowestObjects(std::size_t count) noexcept : count_(count) {}

  void offer(const model::Life& life) {
    if (heap_.size() == count_ && life.ticks() < heap_.front().ticks) return;
    add({life.id, life.begin_tsc, life.ticks(), life.family_begin_tsc, life.ancestors});
  }
  void merge(const SlowestObjects& other) {
    for (const SlowObject& object : other.heap_) add(object);
  }
  /// In no order.
  [[nodiscard]] const std::vector<SlowObject>& kept() const noexcept { return heap_; }

 private:
  void add(const SlowObject& object);

  std::size_t count_;
  std::vector<SlowObject> heap_;  ///< The fastest is in front.
};

/// Slowest first, leaving out any whose ancestor comes before it.
[[nodiscard]] std::vector<SlowObject> choose_slowest(std::vector<SlowObject> all,
                                                     std::size_t count);

}  // namespace shmtrace::analysis
