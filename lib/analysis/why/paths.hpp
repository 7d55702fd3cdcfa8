// Keeps each request's objects until it ends, so that its path can be walked.
//
// The path runs back from the request's end. It takes the child or awaited object that ended last
// by then, descends, and goes on from that one's begin. So each tick lies in one stage of one
// object.
#pragma once

#include <algorithm>
#include <list>
#include <span>
#include <vector>

#include "read/core/reader.hpp"

namespace shmtrace::analysis::why {

/// One object. A finished node refers only to nodes that finished before it, so there is no cycle.
struct Node {
  struct Step {
    std::uint64_t tsc;
    std::uint32_t tracepoint;
    std::uint32_t thread;  ///< Stream::index
  };
  struct Edge {
    Node* node;
    std::uint64_t since_tsc;
    bool is_wait;
  };
  /// All the early passages of a very long life through one stage.
  struct Folded {
    std::uint32_t from;
    Step to;
    std::uint64_t ticks;
    std::uint32_t count;
  };

  std::uint64_t begin_tsc = 0;
  model::RawVector<Step> steps;  ///< Never empty, and never back in time.
  std::vector<Edge> edges;       ///< Once it is finished: to complete objects, by their ends.
  std::vector<Folded> folded;    ///< What came before steps[0].
  model::ObjectId id{};          ///< None once it is finished.
  model::ObjectId parent_id{};
  Node* parent = nullptr;  ///< Only while that has `parent_id`.
  std::uint32_t references = 0;
  std::uint32_t held = 0;  ///< Itself and its finished descendants.
  std::uint32_t process = 0;
  std::uint32_t arrivals = 0;  ///< For the user of Paths.
  std::uint16_t type = 0;
  std::uint16_t parent_type = 0;
  bool is_request = false;
  bool is_complete = false;
  bool is_trimmed = false;  ///< Only during Paths::trim_waits().

  // Only where fields are kept.
  model::Words arguments;  ///< For each event: its pooled_index << 32 | length, then its payload.
  std::uint64_t seen_tracepoints = 0;
  std::uint64_t size = 0;
  const model::Tracepoint* owned_by = nullptr;  ///< Of the first event with an owner.
  std::uint64_t owned_tsc = 0;
  std::uint32_t owner = 0;

  [[nodiscard]] std::uint64_t end_tsc() const noexcept { return steps.back().tsc; }
};

/// A stretch of a path within one stage.
struct Piece {
  const Node& node;
  std::uint32_t from;
  std::uint32_t to;
  std::uint32_t thread;  ///< Of the event that ends it.
  std::uint64_t start_tsc;
  std::uint64_t end_tsc;
};

/// Its memory depends on the objects in flight.
class Paths {
 public:
  /// `is_request` is by type. If it is empty, the requests are the objects without a parent.
  explicit Paths(std::vector<bool> is_request) : is_request_(std::move(is_request)) {}

  /// Calls `user.on_begin(Node&)` for each request, `user.on_end(const Node&, const Life&)` for
  /// each complete one, and `user.on_event(const Event&)` for every event.
  template <bool kKeepsFields, class User>
  void take(const core::Reader& reader, const model::Batch& batch, User& user) {
    by_slot_.resize(reader.tracker().slots());
    auto wait = batch.waits.begin();
    for (const model::Event& event : batch.events) {
      user.on_event(event);
      if (event.link == model::Link::none || event.link > model::Link::ends) continue;
      Node*& node = by_slot_[event.life->slot];
      if (event.link == model::Link::begins) {
        node = begin(event);
        if (node->is_request) user.on_begin(*node);
      }
      if (node == nullptr) continue;
      add_step(*node, event);
      if constexpr (kKeepsFields) add_fields(*node, event);
      for (; wait != batch.waits.end() && &batch.events[wait->at] <= &event; ++wait)
        add_wait(*wait);
      if (event.link != model::Link::ends) continue;
      finish(*node, event.life->outcome == model::Outcome::complete);
      if (node->is_request && node->is_complete) user.on_end(*node, *event.life);
      release(std::exchange(node, nullptr));
    }
    for (const model::Life* life : batch.finished) {
      if (Node*& node = by_slot_[life->slot]; node != nullptr) [[unlikely]] {
        finish(*node, false);
        release(std::exchange(node, nullptr));
      }
    }
    if (!batch.waits.empty() && nodes_in_use() > trim_above_) trim_waits();
  }

  /// As core::Analysis::hand_over(). This one is of no further use.
  void hand_over(Paths& later, std::span<const core::SlotMove> moves);
  template <class Test>
  [[nodiscard]] bool any_open(Test test) const {
    return std::ranges::any_of(by_slot_,
                               [&](const Node* node) { return node != nullptr && test(*node); });
  }

  [[nodiscard]] bool is_request(const model::Life& life) const {
    if (is_request_.empty()) return !life.parent;
    return life.type() < is_request_.size() && is_request_[life.type()];
  }
  /// Whether some object had so many descendants that the shortest were dropped.
  [[nodiscard]] bool has_dropped() const noexcept { return has_dropped_; }

 private:
  static constexpr std::size_t kMostSteps = 4096;
  static constexpr std::uint32_t kMostHeld = 8192;

  Node* make_node();
  Node* begin(const model::Event& event);
  void add_wait(const model::Batch::Wait& wait);
  void finish(Node& node, bool is_complete);
  void settle_edges(Node& node);
  Node* copy_so_far(const Node& node);
  void drop_shortest(Node& node);
  void trim_waits();
  [[nodiscard]] std::size_t nodes_in_use() const noexcept { return nodes_.size() - free_.size(); }
  void release(Node* node);
  static void fold(Node& node);

  static void add_step(Node& node, const model::Event& event) {
    const std::uint64_t tsc = node.steps.empty() ? event.tsc : std::max(event.tsc, node.end_tsc());
    if (node.steps.size() == kMostSteps) [[unlikely]] {
      fold(node);
    }
    node.steps.emplace_back() = {tsc, event.tracepoint->pooled_index, event.thread->index};
  }

  static void add_fields(Node& node, const model::Event& event) {
    constexpr std::size_t kManyWords = 256;
    if (node.size == 0) node.size = event.size;
    if (node.owned_by == nullptr && event.has_owner()) {
      node.owned_by = event.tracepoint;
      node.owned_tsc = event.tsc;
      node.owner = event.owner;
    }
    if (event.payload_words == 0) return;
    const std::uint64_t bit = std::uint64_t{1} << event.tracepoint->pooled_index % 64;
    if (node.arguments.size() > kManyWords && (node.seen_tracepoints & bit) != 0) return;
    node.seen_tracepoints |= bit;
    node.arguments.push_back(std::uint64_t{event.tracepoint->pooled_arguments_index} << 32 |
                             event.payload_words);
    for (const std::uint64_t word : event.arguments()) node.arguments.push_back(word);
  }

  std::vector<bool> is_request_;
  std::list<Node> nodes_;
  std::vector<Node*> free_;
  std::vector<Node*> by_slot_;
  std::size_t trim_above_ = 0;
  bool has_dropped_ = false;
};

/// Shares a stretch before steps[0] among the folded stages, as they shared all of that time.
template <class Visitor>
void walk_folded(const Node& node, std::uint64_t start, std::uint64_t end, Visitor& visitor) {
  const std::uint64_t whole = node.steps[0].tsc - node.begin_tsc;
  std::uint64_t sum = 0;
  std::uint64_t at = start;
  for (const Node::Folded& stage : node.folded) {
    sum += stage.ticks;
    const auto next = start + static_cast<std::uint64_t>(__uint128_t{end - start} * sum / whole);
    if (next == at) continue;
    visitor.on_piece(Piece{node, stage.from, stage.to.tracepoint, stage.to.thread, at, next});
    at = next;
  }
}

/// Calls `visitor.on_object(const Node&)` and `visitor.on_piece(const Piece&)` for the part of a
/// finished object's path from `since_tsc` on.
template <class Visitor>
void walk_path(const Node& node, std::uint64_t since_tsc, Visitor& visitor, unsigned depth = 0) {
  constexpr unsigned kDeepest = 64;
  visitor.on_object(node);
  const Node::Step* step = &node.steps.back();
  std::uint64_t cursor = step->tsc;
  std::uint32_t thread = step->thread;
  const auto own_time_back_to = [&](std::uint64_t tsc) {
    while (cursor > tsc) {
      if (step == node.steps.data()) [[unlikely]] {
        return walk_folded(node, tsc, std::exchange(cursor, tsc), visitor);
      }
      const Node::Step& before = step[-1];
      if (before.tsc < cursor) {
        const std::uint64_t start = std::max(before.tsc, tsc);
        visitor.on_piece(Piece{node, before.tracepoint, step->tracepoint,
                               cursor == step->tsc ? step->thread : thread, start, cursor});
        cursor = start;
      }
      if (before.tsc >= cursor) --step;
    }
  };
  for (auto edge = node.edges.rbegin(); edge != node.edges.rend() && depth < kDeepest; ++edge) {
    const Node& inner = *edge->node;
    const std::uint64_t start = std::max({inner.begin_tsc, edge->since_tsc, since_tsc});
    if (inner.end_tsc() > cursor || inner.end_tsc() < start + (edge->is_wait ? 1 : 0)) continue;
    own_time_back_to(inner.end_tsc());
    walk_path(inner, start, visitor, depth + 1);
    cursor = start;
    thread = inner.steps[0].thread;
  }
  own_time_back_to(since_tsc);
}

}  // namespace shmtrace::analysis::why
