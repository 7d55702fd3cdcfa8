#include "read/core/awaited.hpp"

#include <algorithm>
#include <deque>
#include <tuple>

namespace shmtrace::core {

AwaitedSearch::Node& AwaitedSearch::node_of(const model::Life& life) {
  if (life.slot >= nodes_.size()) nodes_.resize(life.slot + 1);
  Node& node = nodes_[life.slot];
  if (node.id != life.id) {
    node.id = life.id;
    node.begin_tsc = life.begin_tsc;
    node.address = life.address;
    node.marks.clear();
    node.edges.clear();
  }
  return node;
}

void AwaitedSearch::spread(model::ObjectId from, Edge first, Mark mark) {
  std::deque<std::tuple<model::ObjectId, Edge, std::uint32_t>> queue = {{from, first, mark.depth}};
  for (; !queue.empty(); queue.pop_front()) {
    const auto [before, edge, depth] = queue.front();
    Node& node = nodes_[edge.to.slot];
    if (!is_open(edge.to) || std::ranges::count(node.marks, mark.root, &Mark::root) != 0) continue;
    if (edge.is_wait && counts_[mark.root]++ >= most_per_root_) continue;
    mark.depth = depth + 1;
    node.marks.push_back(mark);
    if (edge.is_wait) {
      found_.push_back(
          {mark.root, node.id, node.begin_tsc, node.address, before, mark.depth, mark.since_tsc});
    }
    for (const Edge& next : node.edges) queue.emplace_back(node.id, next, mark.depth);
  }
}

void AwaitedSearch::connect(std::uint32_t from, Edge edge, std::uint64_t since_tsc) {
  Node& node = nodes_[from];
  if (node.edges.size() == node.edges.capacity()) {
    std::erase_if(node.edges, [&](const Edge& each) { return !is_open(each.to); });
    node.edges.reserve(2 * node.edges.size());
  }
  node.edges.push_back(edge);
  std::erase_if(node.marks, [&](const Mark& mark) { return !is_open(mark.root_object); });
  // spread() adds no mark to this node, which has each of these already.
  for (Mark mark : node.marks) {
    mark.since_tsc = std::max(mark.since_tsc, since_tsc);
    spread(node.id, edge, mark);
  }
}

void AwaitedSearch::begin(const model::Event& event) {
  const Known object{event.life->slot, event.id};
  Node& node = node_of(*event.life);
  if (const std::optional<std::size_t> root = root_of_(event)) {
    counts_.resize(std::max(counts_.size(), *root + 1));
    node.marks.push_back({*root, object, 0, event.tsc});
  }
  if (!event.parent) return;
  node_of(*event.life->parent_life);
  connect(event.life->parent_life->slot, {object, false}, 0);
}

void AwaitedSearch::take(const model::Batch& batch) {
  auto wait = batch.waits.begin();
  const auto on_event = [&](const model::Event& event) {
    if (event.link == model::Link::begins) begin(event);
    for (; wait != batch.waits.end() && &batch.events[wait->at] == &event; ++wait) {
      node_of(*wait->waiter);
      node_of(*wait->awaited);
      connect(wait->waiter->slot, {{wait->awaited->slot, wait->awaited->id}, true},
              wait->since_tsc);
    }
  };
  for_each_in_order(batch, on_event, [&](const model::Life& life) {
    if (life.slot < nodes_.size()) nodes_[life.slot].id = {};
  });
}

}  // namespace shmtrace::core
