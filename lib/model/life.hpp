// One object from its begin to its outcome, as the tracker decided it. Every command that speaks of
// objects takes them from here, so no two can disagree.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "model/distribution.hpp"
#include "model/event.hpp"
#include "model/time_scale.hpp"

namespace shmtrace::model {

/// Only a complete object has a latency.
enum class Outcome : std::uint8_t {
  complete,
  open,    ///< So far, or when the trace ends.
  reused,  ///< Its address began again without an end.
  cut,     ///< By a gap.
  no_begin,
  abandoned,  ///< It ended without having done its work.
};

inline constexpr std::array<std::string_view, 6> kOutcomeNames = {
    "complete", "open", "reused", "cut", "no_begin", "abandoned"};

[[nodiscard]] constexpr std::string_view name_of(Outcome outcome) noexcept {
  return kOutcomeNames[static_cast<std::size_t>(outcome)];
}

/// Why an object may have been paired with another's end.
enum class Doubt : std::uint8_t {
  none,
  shared_id,  ///< It began while another owner's object was in flight at its address.
  early_end,  ///< Another thread had just ended an object there that had no begin.
};

/// Two consecutive events of one object, by their Tracepoint::pooled_index.
struct StageKey {
  std::uint32_t from;
  std::uint32_t to;

  [[nodiscard]] constexpr std::uint64_t bits() const noexcept {
    return std::uint64_t{from} << 32 | to;
  }
  auto operator<=>(const StageKey&) const = default;
};

/// An object's stages. One may live as long as the trace, so old ones are folded into
/// distributions. Each is the difference of two ages in whole nanoseconds, so they add up to the
/// latency exactly.
class Stages {
 public:
  using Folded = std::map<StageKey, Distribution>;

  void start(const Tracepoint& first) noexcept {
    steps_.clear();
    folded_.reset();
    base_ = {0, first.pooled_index};
  }
  void add(const Tracepoint& tracepoint, std::uint64_t age_ticks, const TimeScale& scale) {
    if (steps_.size() == kMostSteps) [[unlikely]] {
      fold();
    }
    Step& step = steps_.emplace_back();
    step.age_ns = scale.ns(age_ticks);
    step.tracepoint = tracepoint.pooled_index;
  }

  /// Calls `visit(StageKey, ns)` for each stage that is not folded, in order.
  template <class Visit>
  void for_each_recent(Visit visit) const {
    Step before = base_;
    for (const Step& step : steps_) {
      // An event that came too late to be sorted is no earlier than the one before it.
      const std::uint64_t age_ns = std::max(step.age_ns, before.age_ns);
      visit(StageKey{before.tracepoint, step.tracepoint}, age_ns - before.age_ns);
      before = {age_ns, step.tracepoint};
    }
  }
  /// Null for all but very long lives.
  [[nodiscard]] const Folded* folded() const noexcept { return folded_.get(); }

 private:
  static constexpr std::size_t kMostSteps = 1024;
  struct Step {
    std::uint64_t age_ns;
    std::uint32_t tracepoint;
  };

  void fold();

  RawVector<Step> steps_;
  Step base_{};  ///< What the first of `steps_` follows.
  std::unique_ptr<Folded> folded_;
};

/// What an object's events said: the first of each tracepoint, and who owned it.
class Fields {
 public:
  void clear() noexcept;
  void add(const Event& event);

  /// Calls `visit(const Event&)` for each, which has only its tracepoint and its arguments.
  template <class Visit>
  void for_each_first_event(Visit visit) const {
    Event event{};
    event.payload = words_.data();
    for (const auto& [tracepoint, words] : firsts_) {
      event.tracepoint = tracepoint;
      event.payload_words = words;
      visit(event);
      event.payload += words;
    }
  }

  /// The first and the last event that named an owner, as far as owner_name() needs them. Their
  /// `tracepoint` is null if none did.
  [[nodiscard]] Event first_owned() const noexcept { return first_owner_.event(); }
  [[nodiscard]] Event last_owned() const noexcept { return last_owner_.event(); }
  /// The first that is not 0.
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

 private:
  struct Owned {
    const Tracepoint* tracepoint = nullptr;
    std::uint64_t tsc = 0;
    std::uint32_t owner = 0;
    [[nodiscard]] Event event() const noexcept;
  };

  std::vector<std::pair<const Tracepoint*, std::uint16_t>> firsts_;
  Words words_;
  Owned first_owner_;
  Owned last_owner_;
  std::uint64_t size_ = 0;
};

/// What a pass may ask the tracker to keep of each object, beyond what every Life has.
struct LifeParts {
  bool stages = false;
  bool fields = false;
  bool ancestors = false;
  bool labels = false;  ///< Reader::label_with() will be called.
};

/// It belongs to the tracker, and stays as it is until the reader's next batch. Only then is a
/// finished one's memory reused.
struct Life {
  using Ancestors = std::array<ObjectId, 7>;  ///< Nearest first, and then none.
  /// An object waits for a thread from its begin to its last event there.
  struct Visit {
    const Stream* thread;
    std::uint64_t last_tsc;
  };

  struct Wait {
    ObjectId id;  ///< None unless that object was in flight, or began while this one was.
    std::uint64_t begin_tsc;
    std::uint64_t address;
    std::uint64_t tsc;    ///< Of the event that named it.
    std::uint32_t epoch;  ///< This and `is_pending` are the tracker's own.
    std::uint16_t type;
    bool is_pending;
  };
  static constexpr std::size_t kMostWaits = 1024;

  ObjectId id{};  ///< None if its begin is missing.
  std::uint64_t address = 0;
  std::uint64_t begin_tsc = 0;  ///< Of its first event.
  std::uint64_t last_tsc = 0;   ///< Of its latest, which is no earlier. None after a gap counts.
  const Tracepoint* first = nullptr;
  const Tracepoint* last = nullptr;
  const Stream* thread = nullptr;  ///< Where it began.
  const Stream* last_thread = nullptr;
  Outcome outcome = Outcome::open;
  Doubt doubt = Doubt::none;
  bool is_parked = false;    ///< It waits for news, so it is never slow.
  bool is_selected = false;  ///< Whether any of its events is.
  bool has_own_label = false;
  std::uint32_t label = 0;  ///< The first that Reader::label_with() gave it, or else its parent's.
  std::uint32_t slot = 0;   ///< Dense, for tables beside it.

  std::uint32_t closed_at = 0;   ///< The place in its batch of the event that showed the outcome.
  std::uint64_t closed_tsc = 0;  ///< That event's time.

  ObjectId parent{};
  /// These four are set if it has a parent.
  const Life* parent_life = nullptr;        ///< Valid only in the batch of its own begin.
  const Tracepoint* parent_step = nullptr;  ///< The parent's latest event before its begin.
  std::uint64_t parent_begin_tsc = 0;
  std::uint16_t grandparent_type = kNoType;
  std::uint64_t family_begin_tsc = 0;  ///< The begin of its outermost ancestor, or its own.

  Stages stages;                      ///< These three as LifeParts asks.
  std::vector<Visit> earlier_visits;  ///< To threads other than `last_thread`.
  Fields fields;
  Ancestors ancestors{};

  std::vector<Wait> waits;           ///< Each object once, in the order in which it was named.
  std::uint64_t unlisted_waits = 0;  ///< Those past kMostWaits.

  [[nodiscard]] std::uint16_t type() const noexcept { return first->type; }
  [[nodiscard]] std::uint16_t parent_type() const noexcept {
    return parent ? parent.type() : kNoType;
  }
  /// The two as statistics count them; see Schema::pooled(). The second needs `parent_step`.
  [[nodiscard]] std::uint16_t pooled_type() const noexcept { return first->pooled_type; }
  [[nodiscard]] std::uint16_t pooled_parent_type() const noexcept {
    return parent ? parent_step->pooled_type : kNoType;
  }
  /// Its latency, if it is complete.
  [[nodiscard]] std::uint64_t ticks() const noexcept { return last_tsc - begin_tsc; }

  template <class Use>
  void for_each_visit(Use use) const {
    for (const Visit& visit : earlier_visits) use(visit);
    use(Visit{last_thread, last_tsc});
  }
};

/// The waits of some objects that no list of handles shows.
struct MissingWaits {
  std::uint64_t unmatched = 0;  ///< The object never appeared while its waiter was in flight.
  std::uint64_t unlisted = 0;

  void add(const Life& life) noexcept {
    for (const Life::Wait& wait : life.waits) unmatched += wait.id ? 0 : 1;
    unlisted += life.unlisted_waits;
  }
  void merge(const MissingWaits& other) noexcept {
    unmatched += other.unmatched;
    unlisted += other.unlisted;
  }
};

/// Gives a batch's events and finished objects in the order in which they happened. An object comes
/// after its own last event, and before an event that takes its place.
template <class OnEvent, class OnFinished>
void for_each_in_order(const Batch& batch, OnEvent on_event, OnFinished on_finished) {
  auto finished = batch.finished.begin();
  for (std::uint32_t at = 0; at < batch.events.size(); ++at) {
    const Event& event = batch.events[at];
    const auto is_due = [&] {
      return finished != batch.finished.end() && (*finished)->closed_at == at;
    };
    while (is_due() && *finished != event.life) on_finished(**finished++);
    on_event(event);
    while (is_due()) on_finished(**finished++);
  }
  for (; finished != batch.finished.end(); ++finished) on_finished(**finished);
}

}  // namespace shmtrace::model
