// Which threads each object in flight has been on, and until when.
#pragma once

#include <vector>

#include "analysis/common/outcome.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::analysis {

/// An object waits for a thread from its begin to its last event there. What that thread does
/// later cannot delay it.
struct Life {
  struct Visit {
    const model::Stream* thread;
    std::uint64_t last_tsc;
  };

  model::ObjectId id{};
  std::uint64_t begin_tsc = 0;
  const model::Tracepoint* last_event = nullptr;
  bool is_open = false;
  bool is_selected = false;
  std::vector<Visit> visits;  ///< The latest is last.
};

class Lives {
 public:
  explicit Lives(const model::TraceInfo& info)
      : is_spdk_(info.process.dialect == model::Dialect::spdk) {}

  /// Takes every event. Returns the object that it completes, if any, until the next call.
  const Life* take(const model::Event& event) {
    if (event.link == model::Link::none) return nullptr;
    if (event.slot >= lives_.size()) lives_.resize(event.slot + 1);
    Life& life = lives_[event.slot];
    life.is_open = event.link == model::Link::begins || event.link == model::Link::step;
    if (event.link == model::Link::begins) {
      life.id = event.id;
      life.begin_tsc = event.tsc;
      life.is_selected = false;
      life.visits.clear();
    } else if (!life.is_open && event.link != model::Link::ends) {
      return nullptr;
    }
    life.is_selected = life.is_selected || event.is_selected;
    visit(life, event);
    const model::Tracepoint* before = std::exchange(life.last_event, event.tracepoint);
    return life.is_open || (is_spdk_ && is_abandoned(*before, *event.tracepoint)) ? nullptr : &life;
  }

  /// By slot.
  [[nodiscard]] const std::vector<Life>& all() const noexcept { return lives_; }

 private:
  static void visit(Life& life, const model::Event& event) {
    if (!life.visits.empty() && life.visits.back().thread == event.thread) [[likely]] {
      life.visits.back().last_tsc = event.tsc;
      return;
    }
    std::erase_if(life.visits,
                  [&](const Life::Visit& each) { return each.thread == event.thread; });
    life.visits.push_back({event.thread, event.tsc});
  }

  bool is_spdk_;
  std::vector<Life> lives_;
};

}  // namespace shmtrace::analysis
