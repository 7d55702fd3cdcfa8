// Finds the objects and stalls that pass a threshold, and the events that match, as they go by.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "capture/watch/event_matcher.hpp"
#include "capture/watch/history.hpp"
#include "capture/watch/thresholds.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::capture {

struct Incident {
  enum class State : std::uint8_t {
    open,
    ended,
    cut,        ///< By a gap, after it had passed its threshold.
    reused,     ///< It began again without an end.
    mistaken,   ///< Its end was stamped in time, and written late.
    abandoned,  ///< It was only parked.
    stall,
    event,  ///< It matches an expression.
  };
  struct Match {
    const model::Tracepoint* tracepoint = nullptr;
    model::ObjectId object{};
    const std::string* expression = nullptr;
  };

  State state = State::open;
  model::ObjectId id{};  ///< None for a stall or an event.
  const model::Stream* thread = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t crossing = 0;  ///< When it passed its threshold. A stall shows only at its end.
  std::uint64_t last = 0;      ///< Its end or latest event, and no earlier than `crossing`.
  Match match = {};            ///< Of an event, which begins with its object.

  /// Whether it turned out to be none.
  [[nodiscard]] bool is_withdrawn() const noexcept {
    return state == State::mistaken || state == State::abandoned;
  }
};

struct ThreadLoss {
  const model::Stream* thread;
  model::Loss loss;
};

/// The tracker says what is in flight and what became of it. This keeps only what it has raised.
class Detector {
 public:
  using Listener = std::function<void(const Incident&)>;

  /// `raise` hears of each incident once, and `update` of what becomes of those that were open.
  Detector(const core::Reader& reader, Thresholds thresholds, EventMatcher& matcher, Listener raise,
           Listener update);

  /// For a trace that no longer changes: looks ahead, so that no object is raised that turns out to
  /// be abandoned.
  void foresee_abandoned();

  /// Takes the batch that the reader gave last. No event before `settled` is still unread.
  void add(const model::Batch& batch, std::uint64_t settled);
  /// Says that every event up to `tsc` has been added.
  void advance(std::uint64_t tsc);

  /// Every event up to here has been seen.
  [[nodiscard]] std::uint64_t now() const noexcept { return now_; }
  /// When the objects that may yet pass their threshold began, in rising order.
  [[nodiscard]] std::vector<std::uint64_t> open_begins() const;
  /// The latest ones.
  [[nodiscard]] const std::deque<ThreadLoss>& losses() const noexcept { return losses_; }
  [[nodiscard]] bool has_seen_end(std::uint16_t type) const { return types_[type].has_ended; }

  [[nodiscard]] std::uint64_t events() const noexcept { return events_; }
  [[nodiscard]] std::uint64_t objects() const noexcept { return objects_; }
  /// Without what the rings had overwritten before they were first read.
  [[nodiscard]] std::uint64_t lost() const noexcept { return lost_; }

 private:
  struct Type {
    std::optional<std::uint64_t> ticks;
    bool has_ended = false;
  };
  /// What the listeners are to hear of, and when it happened.
  struct News {
    std::uint64_t tsc;
    bool is_update;
    Incident incident;
  };

  void learn_types();
  void add_matches(const model::Batch& batch);
  void add_other(const model::Event& event);
  void add_late(const model::Life& life, std::uint64_t deadline);
  void settle(const model::Life& life, model::Outcome outcome, std::uint64_t deadline);
  void sweep();
  void tell();
  [[nodiscard]] std::uint64_t known_until(const model::Life& life, model::Outcome outcome) const;

  const core::Reader& reader_;
  Thresholds thresholds_;
  EventMatcher& matcher_;
  Listener raise_;
  Listener update_;
  std::uint64_t stall_ticks_;
  std::vector<Type> types_;
  std::uint64_t shortest_ticks_ = UINT64_MAX;
  std::size_t tracepoints_ = 0;

  /// By id: those that were raised in flight, and whether a gap has settled them since.
  std::map<std::uint64_t, bool> raised_;
  std::set<std::uint64_t> foreseen_;
  std::vector<News> news_;
  std::uint64_t now_ = 0;
  std::uint64_t next_deadline_ = UINT64_MAX;  ///< No watched object's is earlier.
  std::uint64_t next_sweep_ = 0;              ///< In events. It bounds their cost per event.

  std::deque<Span> gaps_;
  std::deque<ThreadLoss> losses_;
  std::uint64_t events_ = 0;
  std::uint64_t objects_ = 0;
  std::uint64_t lost_ = 0;
};

}  // namespace shmtrace::capture
