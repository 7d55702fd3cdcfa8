// Finds all that some objects waited for.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "model/life.hpp"

namespace shmtrace::core {

/// An object that a root waited for: itself, through a descendant, or through another of these or
/// one of its descendants.
struct Awaited {
  std::size_t root;
  model::ObjectId id;
  std::uint64_t begin_tsc;
  std::uint64_t address;
  model::ObjectId waiter;
  std::uint32_t depth;      ///< How many waits and parents lead to it from the root.
  std::uint64_t since_tsc;  ///< From when it held the root up.
};

/// Only what is in flight while the root waits is followed. So a commit leads to the one before it,
/// and not on through the whole trace. Each object is found once for a root, so a cycle ends.
class AwaitedSearch {
 public:
  /// Gives the number of the root that a begin starts, if it starts one.
  using RootOf = std::function<std::optional<std::size_t>(const model::Event& begin)>;

  explicit AwaitedSearch(RootOf root_of, std::size_t most_per_root = SIZE_MAX)
      : root_of_(std::move(root_of)), most_per_root_(most_per_root) {}

  /// Takes every batch of a pass.
  void take(const model::Batch& batch);

  /// In the order in which they were found.
  [[nodiscard]] const std::vector<Awaited>& found() const noexcept { return found_; }

 private:
  /// An object that may since have finished, and given its slot to another.
  struct Known {
    std::uint32_t slot;
    model::ObjectId id;
  };
  struct Mark {
    std::size_t root;
    Known root_object;
    std::uint32_t depth;
    std::uint64_t since_tsc;
  };
  struct Edge {
    Known to;
    bool is_wait;
  };
  struct Node {
    model::ObjectId id{};  ///< None once it has finished.
    std::uint64_t begin_tsc = 0;
    std::uint64_t address = 0;
    std::vector<Mark> marks;  ///< The roots that lead to it.
    std::vector<Edge> edges;  ///< To its children, and to what it waits for.
  };

  void begin(const model::Event& event);
  void connect(std::uint32_t from, Edge edge, std::uint64_t since_tsc);
  void spread(model::ObjectId from, Edge first, Mark mark);
  Node& node_of(const model::Life& life);
  [[nodiscard]] bool is_open(Known object) const { return nodes_[object.slot].id == object.id; }

  RootOf root_of_;
  std::size_t most_per_root_;
  std::vector<std::size_t> counts_;  ///< Of `found_`, by root.
  std::vector<Node> nodes_;          ///< By Life::slot.
  std::vector<Awaited> found_;
};

}  // namespace shmtrace::core
