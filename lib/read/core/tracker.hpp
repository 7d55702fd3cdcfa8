// Decides every object's life: its begin, stages, parent and outcome.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "model/life.hpp"
#include "read/core/address_table.hpp"
#include "read/core/gaps.hpp"
#include "read/core/pending_waits.hpp"
#include "read/core/query.hpp"
#include "read/core/scopes.hpp"

namespace shmtrace::core {

/// It takes every event in order, before anything is selected, so ids, ages and outcomes are the
/// same in every command and under every query.
class Tracker {
 public:
  /// Gives an event's label, or 0 if it has none.
  using Labeller = std::function<std::uint32_t(const model::Event&)>;

  Tracker(const model::Schema& schema, const model::TimeScale& scale, model::Problems& problems,
          const Query& query, model::LifeParts parts);
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;

  void label_with(Labeller labeller);

  /// Sets all that Event and Batch leave to the tracker.
  void track(model::Batch& batch);
  /// At the trace's end: makes a batch without events of the objects still in flight, oldest first.
  void finish(model::Batch& batch);

  /// Calls `visit(const Life&)` for each object in flight, in no order.
  template <class Visit>
  void for_each_open(Visit visit) const {
    for (const Entry& entry : entries_) {
      if (entry.state == State::open) visit(static_cast<const model::Life&>(entry));
    }
  }
  /// For an object in flight: whether a gap has cut it by now, which its next event would show.
  [[nodiscard]] bool is_cut(const model::Life& open) const noexcept {
    return gaps_.judge(open.type(), static_cast<const Entry&>(open).birth) != Cut::no;
  }
  /// No Life::slot is as large.
  [[nodiscard]] std::size_t slots() const noexcept { return entries_.size(); }
  [[nodiscard]] std::uint64_t doubtful_types() const noexcept { return gaps_.doubtful_types(); }

 private:
  enum class State : std::uint8_t {
    free,
    open,
    headless,  ///< Under way, but its begin is missing or lies across a gap.
    ended,     ///< Kept only where dumps go on naming it.
  };
  /// An address in use. Its Life no longer changes once it has left the state `open`.
  struct Entry : model::Life {
    model::ObjectId shown_id{};  ///< None once dumps may not name it.
    Birth birth{};
    State state = State::free;
  };
  struct OfType {
    AddressTable<Entry> addresses;
    std::uint64_t next_number = 0;
  };

  void start_batch(model::Batch& batch);
  template <bool kHasLinks>
  void track_events(model::Batch& batch);
  void track_event(model::Event& event);
  void begin(model::Event& event, OfType& type, const Entry* parent);
  void adopt(Entry& child, const Entry& parent) const noexcept;
  void go_on(model::Event& event, OfType& type);
  void step(Entry& entry, model::Event& event);
  void change_thread(Entry& entry, const model::Stream& thread);
  void go_on_across_gap(Entry*& entry, model::Event& event, Cut cut);
  void note_parts(Entry& entry, const model::Event& event);
  [[nodiscard]] const Entry* find_related(model::Event& event);
  [[nodiscard]] const Entry* find_parent_by_context(const model::Event& event) const;
  [[nodiscard]] bool can_be_parent(const Entry& entry) const noexcept;

  // For traces with scopes or waits, in tracker_links.cpp.
  void track_linked_event(model::Event& event);
  void begin_scope(model::Event& event);
  void start_wait(const model::Event& event, std::uint16_t type, std::uint64_t address);
  void answer_waits(const model::Event& event);
  void note_awaited(const model::Life& waiter, const model::Life& awaited, std::uint64_t since,
                    const model::Event& event);
  void drop_pending_waits();

  Entry& start_life(model::Event& event);
  Entry& start_headless(model::Event& event);
  void close(Entry& entry, model::Outcome outcome, const model::Event& event);
  void retire(Entry& entry);
  void evict(const model::Event& event);

  const model::Schema& schema_;
  model::TimeScale scale_;
  model::Problems& problems_;
  std::size_t capacity_;
  bool is_all_selected_;
  model::LifeParts parts_;
  Labeller labeller_;
  bool has_costly_parts_;
  Gaps gaps_;
  ScopeStacks scopes_;
  PendingWaits pending_waits_;

  std::vector<OfType> types_;
  std::deque<Entry> entries_;
  std::vector<Entry*> free_;
  std::vector<Entry*> retired_;  ///< Free from the next batch on.
  std::size_t in_use_ = 0;
  std::size_t eviction_hand_ = 0;
  bool has_evicted_ = false;
  model::Batch* batch_ = nullptr;
};

}  // namespace shmtrace::core
