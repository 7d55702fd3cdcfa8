// Decides every object's life: its begin, stages, parent and outcome.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "model/life.hpp"
#include "read/core/address_table.hpp"
#include "read/core/gaps.hpp"
#include "read/core/pending_waits.hpp"
#include "read/core/query.hpp"
#include "read/core/remote_parents.hpp"
#include "read/core/scopes.hpp"
#include "read/core/split_parents.hpp"

namespace shmtrace::core {

/// An object's Life::slot in one tracker, and in the one that took it over.
struct SlotMove {
  std::uint32_t from;
  std::uint32_t to;
};

/// It takes every event in order, before anything is selected, so ids, ages and outcomes are the
/// same in every command and under every query.
class Tracker {
 public:
  /// Gives an event's label, or 0 if it has none.
  using Labeller = std::function<std::uint32_t(const model::Event&)>;

  Tracker(const model::Schema& schema, const Streams& streams, const model::TimeScale& scale,
          model::Problems& problems, const Query& query, model::LifeParts parts);
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;

  void label_with(Labeller labeller);
  /// Says whether a process has any of Rules::working_steps, even later. Without it, only those
  /// count that have come.
  std::function<bool(std::uint32_t process)> holds_work;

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
    return judge(static_cast<const Entry&>(open)) != Cut::no;
  }
  /// No Life::slot is as large.
  [[nodiscard]] std::size_t slots() const noexcept { return entries_.size(); }
  [[nodiscard]] std::uint64_t doubtful_types() const noexcept { return gaps_.doubtful_types(); }
  /// Whether any Life has had a doubt.
  [[nodiscard]] bool has_doubts() const noexcept { return has_doubts_; }
  /// Whether a later event can have an id that `is_wanted`, other than by beginning.
  template <class IsWanted>
  [[nodiscard]] bool names_any(IsWanted is_wanted) const {
    return std::ranges::any_of(entries_, [&](const Entry& entry) {
      return entry.state != State::free && entry.shown_id && is_wanted(entry.shown_id);
    });
  }

  // For a pass that starts in the middle, in tracker_state.cpp.

  /// Before the start, it only counts begins and takes gaps.
  void pass_over(model::Batch& batch);
  void count_begins(const model::Tracepoint& tracepoint, std::uint64_t count);
  /// Starts without the objects that are in flight.
  void start_cold(std::uint64_t tsc);
  /// After that: whether the objects that began since fare as in a whole pass, but for the parents
  /// of these events of the last batch.
  [[nodiscard]] bool is_sure() const noexcept {
    return !needs_the_past_ && !has_evicted_ && !has_met_gap_;
  }
  [[nodiscard]] const std::vector<const model::Event*>& unsure_events() const noexcept {
    return unsure_events_;
  }

  /// A checkpoint holds what dumps need of the objects in flight, and none of LifeParts.
  [[nodiscard]] bool can_save() const noexcept;
  [[nodiscard]] std::string save() const;
  void restore(std::string_view checkpoint);

  /// Notes what a cold start takes to be in flight here.
  void mark_seam();
  /// If `earlier`, which stands at the seam, bears that out: takes the objects that only it knows.
  [[nodiscard]] std::optional<std::vector<SlotMove>> take_over_from(Tracker& earlier);

 private:
  enum class State : std::uint8_t {
    free,
    open,
    headless,   ///< Under way, but its begin is missing or lies across a gap.
    overtaken,  ///< Its end came before its begin.
    ended,      ///< Kept only where dumps go on naming it.
  };
  struct Standing {
    model::ObjectId shown_id{};  ///< None once dumps may not name it.
    Birth birth{};
    State state = State::free;
    bool has_done_work = false;
    std::uint32_t owner = 0;  ///< At its begin.
  };
  /// An address in use. Its Life no longer changes once it has left the state `open`. All that a
  /// step needs is in its first two cache lines.
  struct alignas(64) Entry : Standing, model::Life {};
  using Cell = AddressTable<Entry>::Cell;
  struct OfType {
    AddressTable<Entry> addresses;
    std::uint64_t next_number = 0;
    bool has_past = false;  ///< Whether any began before a cold start.
    bool has_done_work = false;
  };
  using Place = std::pair<std::uint16_t, std::uint64_t>;  ///< A type and an address.
  struct StrayEnd {
    std::uint64_t tsc;
    const model::Stream* thread;
    std::uint64_t previous_end_tsc;
    bool is_guess;  ///< Its begin may precede a cold start.
  };
  using Likeness = std::array<std::uint64_t, 8>;
  struct Seam {
    std::map<Place, Likeness> entries = {};
    std::vector<std::uint64_t> next_numbers = {};
    std::vector<std::uint64_t> facts = {};
    std::uint32_t epoch = 0;
  };

  [[nodiscard]] Cut judge(const Entry& entry) const noexcept {
    return entry.birth.tsc == Birth::kAlreadyCut ? Cut::yes
                                                 : gaps_.judge(entry.type(), entry.birth);
  }

  void start_batch(model::Batch& batch);
  template <bool kHasLinks>
  void track_events(model::Batch& batch);
  void track_event(model::Event& event);
  void track_kernel_event(model::Event& event);
  void begin(model::Event& event, OfType& type, const Entry* parent);
  void begin_by_rules(model::Event& event, const Entry* parent);
  [[nodiscard]] model::Doubt displace(Entry& entry, const model::Event& event);
  [[nodiscard]] bool was_abandoned(const Entry& entry, const model::Tracepoint& before);
  void start_orphan(Cell& cell, model::Event& event);
  void adopt(Entry& child, const Entry& parent) const noexcept;
  void go_on(model::Event& event, OfType& type);
  void step(Entry& entry, model::Event& event);
  void change_thread(Entry& entry, const model::Stream& thread);
  void go_on_across_gap(Entry*& entry, model::Event& event, Cut cut);
  void note_parts(Entry& entry, const model::Event& event);
  [[nodiscard]] const Entry* find_related(model::Event& event);
  [[nodiscard]] const Entry* find_parent_by_context(const model::Event& event);
  [[nodiscard]] bool can_be_parent(const Entry& entry) const noexcept;

  // For traces with scopes or waits, in tracker_links.cpp.
  void track_linked_event(model::Event& event);
  void begin_scope(model::Event& event);
  void start_wait(const model::Event& event, std::uint16_t type, std::uint64_t address);
  void answer_waits(const model::Event& event);
  void note_awaited(const model::Life& waiter, const model::Life& awaited, std::uint64_t since,
                    const model::Event& event);
  void drop_pending_waits();

  // For events of one object on two threads, in tracker_order.cpp.
  [[nodiscard]] bool has_gap_since(std::uint64_t tsc) const noexcept {
    return gaps_.latest_end() >= std::max<std::uint64_t>(tsc, 1);
  }
  void order_tick(model::Event& event);
  [[nodiscard]] model::Event* find_cause(model::Event& event, model::Event* tick_end) const;
  void note_stray_end(const model::Event& event, std::uint64_t ended_tsc);
  void forget_stray_ends(std::uint64_t now);
  void match_stray_end(Entry& entry, Cell& cell, const model::Event& event);

  void note_lookup(const model::Event& event, OfType& type, std::uint64_t address);
  [[nodiscard]] Likeness likeness_of(const Entry& entry) const;
  [[nodiscard]] bool agrees_with(Tracker& earlier, std::vector<Entry*>& dormant) const;

  Entry& take_entry();
  // In remote_parents.cpp.
  [[nodiscard]] const Entry* find_remote_parent(const model::Event& event);
  [[nodiscard]] const Entry* find_joined_parent(const model::Event& event) const;

  Entry& start_life(model::Event& event);
  Entry& start_headless(model::Event& event);
  void close(Entry& entry, model::Outcome outcome, const model::Event& event);
  void retire(Entry& entry);
  void free_retired();
  void evict(const model::Event& event);

  const model::Schema& schema_;
  const Streams& streams_;
  model::TimeScale scale_;
  model::Problems& problems_;
  std::size_t capacity_;
  bool is_all_selected_;
  model::LifeParts parts_;
  Labeller labeller_;
  bool has_costly_parts_;
  Gaps gaps_;
  RemoteParents remote_parents_{schema_};
  ScopeStacks scopes_;
  PendingWaits pending_waits_;
  SplitParents splits_;

  std::vector<OfType> types_;
  std::deque<Entry> entries_;
  std::vector<Entry*> free_;
  std::vector<Entry*> retired_;  ///< Free from the next batch on.
  std::size_t in_use_ = 0;
  std::size_t eviction_hand_ = 0;
  bool has_evicted_ = false;
  bool has_warned_of_eviction_ = false;
  model::Batch* batch_ = nullptr;

  model::Event* tick_end_ = nullptr;  ///< Of the latest events that share a tick.
  bool is_tick_on_one_thread_ = false;
  std::map<Place, StrayEnd> stray_ends_;
  std::uint64_t latest_stray_tsc_ = 0;
  bool has_doubts_ = false;
  bool has_early_ends_ = false;

  std::uint64_t cold_since_ = 0;  ///< 0 unless it started cold.
  bool has_met_gap_ = false;      ///< Since then.
  bool needs_the_past_ = false;
  std::vector<const model::Event*> unsure_events_;
  Seam seam_;
};

}  // namespace shmtrace::core
