// Finds the objects and stalls that pass a threshold, as the events go by.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "capture/watch/history.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::capture {

/// In nanoseconds.
class Thresholds {
 public:
  /// Takes "[TYPE=]TIME", or several joined by commas. TYPE is an object type's name or letter, or
  /// "stall". Throws UsageError.
  void add(std::string_view text);

  [[nodiscard]] std::optional<std::uint64_t> of(const catalog::NamedType& type) const;
  /// Its own, or else the one without a type, or else the shortest.
  [[nodiscard]] std::uint64_t of_stalls() const;
  /// What is wrong with each TYPE that can never match in this trace.
  [[nodiscard]] std::vector<std::string> complaints(const model::Schema& schema) const;

 private:
  std::optional<std::uint64_t> general_;
  std::optional<std::uint64_t> stalls_;
  std::map<std::string, std::uint64_t> by_type_;
};

struct Incident {
  enum class State : std::uint8_t {
    open,
    ended,
    cut,       ///< By a gap, after it had passed its threshold.
    reused,    ///< It began again without an end.
    mistaken,  ///< Its end was stamped in time, and written late.
    stall,
  };

  State state = State::open;
  model::ObjectId id{};  ///< None for a stall.
  const model::Stream* thread = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t crossing = 0;  ///< When it passed its threshold. A stall shows only at its end.
  std::uint64_t last = 0;      ///< Its end or latest event, and no earlier than `crossing`.
};

struct ThreadLoss {
  const model::Stream* thread;
  model::Loss loss;
};

class Detector {
 public:
  using Listener = std::function<void(const Incident&)>;

  /// `raise` hears of each incident once, and `update` of what becomes of those that were open.
  Detector(const core::Reader& reader, Thresholds thresholds, Listener raise, Listener update);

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
  enum class Phase : std::uint8_t { ignored, unselected, watched, raised };
  struct Slot {
    std::uint64_t begin;
    std::uint64_t deadline;
    model::ObjectId id;
    const model::Stream* thread;
    Phase phase;
  };
  struct Type {
    std::optional<std::uint64_t> ticks;
    bool has_ended = false;
  };

  void learn_types();
  void begin(const model::Event& event);
  void go_on(const model::Event& event);
  void add_other(const model::Event& event);
  void watch(Slot& slot);
  void close(Slot& slot, Incident::State state, std::uint64_t tsc);
  void sweep(bool is_batch_over);
  static Incident incident_of(const Slot& slot, Incident::State state, std::uint64_t last);

  const core::Reader& reader_;
  Thresholds thresholds_;
  Listener raise_;
  Listener update_;
  std::uint64_t stall_ticks_;
  std::vector<Type> types_;
  std::size_t tracepoints_ = 0;
  std::vector<Slot> slots_;

  std::uint64_t now_ = 0;
  std::uint64_t next_deadline_ = UINT64_MAX;  ///< No watched object's is earlier.
  std::uint64_t next_sweep_ = 0;              ///< In events. It bounds their cost per event.
  std::uint64_t gaps_until_ = 0;              ///< No gap so far can have cut a later object.
  std::uint64_t first_gap_ = 0;               ///< Of this batch, or 0.
  bool has_doubts_ = false;                   ///< Which the object table settles after the batch.

  std::deque<ThreadLoss> losses_;
  std::uint64_t events_ = 0;
  std::uint64_t objects_ = 0;
  std::uint64_t lost_ = 0;
};

/// Stops at the largest tick.
[[nodiscard]] constexpr std::uint64_t later_by(std::uint64_t tsc, std::uint64_t ticks) noexcept {
  return tsc + std::min(ticks, UINT64_MAX - tsc);
}

}  // namespace shmtrace::capture
