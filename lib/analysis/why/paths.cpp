#include "analysis/why/paths.hpp"

#include <queue>
#include <tuple>
#include <utility>

namespace shmtrace::analysis::why {

Node* Paths::make_node() {
  if (free_.empty()) [[unlikely]] {
    free_.push_back(&nodes_.emplace_back());
  }
  Node* node = free_.back();
  free_.pop_back();
  return node;
}

Node* Paths::begin(const model::Event& event) {
  const model::Life& life = *event.life;
  Node& node = *make_node();
  node.begin_tsc = event.tsc;
  node.steps.clear();
  node.folded.clear();
  node.id = life.id;
  node.references = node.held = 1;
  node.process = event.tracepoint->process;
  node.type = life.pooled_type();
  node.parent_type = life.pooled_parent_type();
  node.is_request = is_request(life);
  node.is_complete = false;
  node.seen_tracepoints = node.size = 0;
  node.arguments.clear();
  node.owned_by = nullptr;
  node.parent = life.parent ? by_slot_[life.parent_life->slot] : nullptr;
  node.parent_id = life.parent;
  if (node.parent != nullptr) {
    node.parent->edges.push_back({&node, 0, false});
    ++node.references;
  }
  return &node;
}

void Paths::add_wait(const model::Batch::Wait& wait) {
  Node* waiter = by_slot_[wait.waiter->slot];
  Node* awaited = by_slot_[wait.awaited->slot];
  if (waiter == nullptr || awaited == nullptr || waiter == awaited) return;
  waiter->edges.push_back({awaited, wait.since_tsc, true});
  ++awaited->references;
}

void Paths::finish(Node& node, bool is_complete) {
  if (!node.edges.empty()) settle_edges(node);
  node.id = {};
  node.is_complete = is_complete;
  if (node.parent == nullptr || node.parent->id != node.parent_id) return;
  if ((node.parent->held += node.held) > kMostHeld) [[unlikely]] {
    drop_shortest(*node.parent);
  }
}

void Paths::settle_edges(Node& node) {
  if (node.edges.size() == 1 && node.edges[0].node->is_complete) [[likely]] {
    return;
  }
  for (Node::Edge& edge : node.edges) {
    if (edge.node->is_complete) continue;
    // A server often stamps its end after the reply has arrived.
    const bool is_serving = edge.node->id && !edge.is_wait && edge.node->process != node.process;
    release(std::exchange(edge.node, is_serving ? copy_so_far(*edge.node) : nullptr));
  }
  std::erase_if(node.edges, [](const Node::Edge& edge) { return edge.node == nullptr; });
  const auto order = [](const Node::Edge& edge) {
    return std::pair(edge.node->end_tsc(), UINT64_MAX - edge.node->begin_tsc);
  };
  if (!std::ranges::is_sorted(node.edges, {}, order))
    std::ranges::stable_sort(node.edges, {}, order);
}

Node* Paths::copy_so_far(const Node& node) {
  Node& copy = *make_node() = node;
  std::erase_if(copy.edges, [](const Node::Edge& edge) { return !edge.node->is_complete; });
  for (const Node::Edge& edge : copy.edges) ++edge.node->references;
  settle_edges(copy);
  copy.id = {};
  copy.references = 1;
  copy.is_complete = true;
  return &copy;
}

void Paths::drop_shortest(Node& node) {
  const auto is_spare = [](const Node::Edge& edge) { return !edge.is_wait && !edge.node->id; };
  std::ranges::stable_sort(node.edges, std::greater(), [&](const Node::Edge& edge) {
    if (!is_spare(edge)) return UINT64_MAX;
    return edge.node->is_complete ? edge.node->end_tsc() - edge.node->begin_tsc : 0;
  });
  while (node.held > kMostHeld / 2 && !node.edges.empty() && is_spare(node.edges.back())) {
    node.held -= node.edges.back().node->held;
    release(node.edges.back().node);
    node.edges.pop_back();
  }
  has_dropped_ = true;
}

// Where each holder of a lock waits for the one before, the chain would reach back for ever. So
// this drops the waits that no open object's path can reach. It takes nodes in the order of how far
// back some path may follow them, so the first visit is the one that needs most.
void Paths::trim_waits() {
  using Reach = std::pair<std::uint64_t, Node*>;
  std::priority_queue<Reach, std::vector<Reach>, std::greater<>> left;
  for (Node* node : by_slot_) {
    if (node != nullptr) left.emplace(node->begin_tsc, node);
  }
  std::vector<Node*> trimmed;
  while (!left.empty()) {
    const std::uint64_t since = left.top().first;
    Node& node = *left.top().second;
    left.pop();
    if (std::exchange(node.is_trimmed, true)) continue;
    trimmed.push_back(&node);
    std::erase_if(node.edges, [&](const Node::Edge& edge) {
      const bool is_past = edge.is_wait && !edge.node->id && edge.node->end_tsc() <= since;
      if (is_past) release(edge.node);
      return is_past;
    });
    for (const Node::Edge& edge : node.edges) {
      left.emplace(std::max(since, edge.node->begin_tsc), edge.node);
    }
  }
  for (Node* node : trimmed) node->is_trimmed = false;
  trim_above_ = 2 * nodes_in_use() + by_slot_.size();
}

void Paths::release(Node* node) {
  if (--node->references != 0) return;
  // The free list doubles as the queue of nodes whose edges are yet to be let go.
  free_.push_back(node);
  for (std::size_t at = free_.size() - 1; at < free_.size(); ++at) {
    std::vector<Node::Edge>& edges = free_[at]->edges;
    for (const Node::Edge& edge : edges) {
      if (--edge.node->references == 0) free_.push_back(edge.node);
    }
    edges.clear();
  }
}

void Paths::hand_over(Paths& later, std::span<const core::SlotMove> moves) {
  bool has_moved = false;
  for (const auto& [from, to] : moves) {
    if (from >= by_slot_.size() || by_slot_[from] == nullptr) continue;
    later.by_slot_.resize(std::max<std::size_t>(later.by_slot_.size(), to + 1));
    later.by_slot_[to] = std::exchange(by_slot_[from], nullptr);
    has_moved = true;
  }
  if (!has_moved) return;
  for (Node*& node : by_slot_) {
    if (node != nullptr) release(std::exchange(node, nullptr));
  }
  later.nodes_.splice(later.nodes_.end(), nodes_);
  later.free_.insert(later.free_.end(), free_.begin(), free_.end());
}

void Paths::fold(Node& node) {
  for (std::size_t at = 1; at < node.steps.size(); ++at) {
    const Node::Step& from = node.steps[at - 1];
    const Node::Step& to = node.steps[at];
    auto stage = std::ranges::find_if(node.folded, [&](const Node::Folded& each) {
      return each.from == from.tracepoint && each.to.tracepoint == to.tracepoint;
    });
    if (stage == node.folded.end()) stage = node.folded.insert(stage, {from.tracepoint, to, 0, 0});
    stage->ticks += to.tsc - from.tsc;
    ++stage->count;
  }
  node.steps.erase(node.steps.begin(), node.steps.end() - 1);
}

}  // namespace shmtrace::analysis::why
