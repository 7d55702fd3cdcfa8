// The one event model that every command consumes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/record.hpp"
#include "model/rules.hpp"
#include "shared/catalog/description.hpp"

namespace shmtrace::model {

enum class Kind : std::uint8_t {
  tracepoint,
  kernel,
  stall,  ///< Stamped at its end; the one argument is its length in ticks.
  function_entry,
  function_exit,
  mark,
  change,
  loss,
};

inline constexpr std::uint16_t kNoType = UINT16_MAX;

struct TraceInfo;

/// A description, with what the reading path needs worked out once.
struct Tracepoint : catalog::Description {
  std::uint32_t index = 0;  ///< Dense within a Schema, for tables beside it.
  Kind kind = Kind::tracepoint;
  std::uint16_t type = kNoType;  ///< Its object's, in Schema::types().
  bool has_strings = false;
  bool is_unknown = false;       ///< The trace has its events but not its description.
  bool parks = false;            ///< As Rules::parked_step.
  bool frees = false;            ///< As Rules::freeing_end.
  bool shows_work = false;       ///< As Rules::working_steps.
  bool is_in_split = false;      ///< As Rules::splitting.
  bool begins_by_rules = false;  ///< Whether any of Rules bears on this begin.
  std::uint32_t process = 0;     ///< Its place in the trace set.
  const Rules* rules = &kOwnRules;
  const TraceInfo* trace = nullptr;  ///< Of its process. A Schema always sets it.
  bool seeks_remote_parent = false;
  /// Its type as Schema::pooled() gives it, and likewise the first tracepoint that is the same.
  std::uint16_t pooled_type = kNoType;
  std::uint32_t pooled_index = 0;
  /// The first of those that also has the same arguments. Text gives one name several sets.
  std::uint32_t pooled_arguments_index = 0;

  struct Parent {
    std::uint32_t argument;
    std::uint16_t type;
  };
  std::vector<Parent> parents;
  std::vector<Parent> awaited;
  /// As Rules::context_argument.
  std::optional<std::uint32_t> context_argument;
  std::optional<std::uint32_t> listening_argument;  ///< As Rules::listening.

  /// False for an empty glob.
  [[nodiscard]] bool is_named(std::string_view glob) const;
  /// The place of the argument with this name, if it holds a number.
  [[nodiscard]] std::optional<std::uint32_t> number_named(std::string_view argument) const;
};

/// A thread as the merge has met it.
struct Stream : Thread {
  std::uint32_t index = 0;  ///< Dense within a Reader, for tables beside it.
  std::uint32_t lane = 0;   ///< Counted through all processes.
};

/// An object's type and number, as in r2128. False if there is none.
class ObjectId {
 public:
  ObjectId() = default;
  constexpr ObjectId(std::uint16_t type, std::uint64_t number) noexcept
      : bits_((std::uint64_t{type} + 1) << kNumberBits | number) {}

  constexpr explicit operator bool() const noexcept { return bits_ != 0; }
  [[nodiscard]] constexpr std::uint16_t type() const noexcept {
    return static_cast<std::uint16_t>((bits_ >> kNumberBits) - 1);
  }
  [[nodiscard]] constexpr std::uint64_t number() const noexcept {
    return bits_ & ((std::uint64_t{1} << kNumberBits) - 1);
  }
  [[nodiscard]] constexpr std::uint64_t bits() const noexcept { return bits_; }
  bool operator==(const ObjectId&) const = default;

 private:
  static constexpr unsigned kNumberBits = 48;
  std::uint64_t bits_;  // No default, so that batches grow uninitialised; ObjectId{} is zero.
};

/// What an event is to its `life`, by the rules for analyses.
enum class Link : std::uint8_t {
  none,  ///< It belongs to no object that is open.
  begins,
  step,
  ends,      ///< The object is complete.
  cut,       ///< It shows that a gap has cut the object, which is closed now.
  no_begin,  ///< The first event of an object whose begin is missing.
};

struct Life;

/// A view that is valid while its Batch is unchanged.
struct Event {
  std::uint64_t tsc;
  const Tracepoint* tracepoint;  ///< Never null: marks and losses have built-in ones.
  const Stream* thread;
  const std::uint64_t* payload;
  std::uint64_t object;
  std::uint64_t size;  ///< 0 if there is none.
  std::uint32_t owner;
  std::uint16_t payload_words;
  Kind kind;
  bool has_object;

  // Set by the tracker.
  ObjectId id;              ///< What dumps show. See Rules::dumps_outlast_objects.
  std::uint64_t begin_tsc;  ///< If there is an id.
  ObjectId related;         ///< The object that a parent argument names.
  ObjectId parent;          ///< On a begin: its parent, which is open.
  Life* life;               ///< Unless the link is none. It is as the whole batch leaves it.
  Link link;
  std::uint8_t related_argument;

  bool is_truncated;
  bool is_selected;

  [[nodiscard]] Record arguments() const noexcept { return {payload, payload_words}; }
  /// False if the writer was stopped before it had stored them.
  [[nodiscard]] bool has_arguments() const noexcept {
    return payload_words >= tracepoint->arguments.size();
  }
  [[nodiscard]] std::uint64_t number(std::size_t argument) const noexcept {
    if (tracepoint->has_strings) return reader_at(argument).number();
    return argument < payload_words ? payload[argument] : 0;
  }
  [[nodiscard]] std::string_view text(std::size_t argument) const noexcept {
    return reader_at(argument).text();
  }

  /// Where the tracepoint has the owner's letter, owner 0 is one too. The kernel has a task there.
  [[nodiscard]] bool has_owner() const noexcept {
    return (owner != 0 || tracepoint->owner_prefix != 0) && kind != Kind::kernel;
  }
  [[nodiscard]] bool has_age() const noexcept { return id && link != Link::begins; }
  [[nodiscard]] std::uint64_t age_ticks() const noexcept { return tsc - begin_tsc; }
  [[nodiscard]] Loss loss() const noexcept { return read_loss(tsc, arguments()); }
  [[nodiscard]] Change change() const noexcept { return read_change(arguments()); }

 private:
  [[nodiscard]] ArgumentReader reader_at(std::size_t argument) const noexcept {
    ArgumentReader reader(arguments());
    const auto& declared = tracepoint->arguments;
    for (std::size_t i = 0; i < argument && i < declared.size(); ++i) {
      if (declared[i].type == catalog::Type::string) {
        reader.text();
      } else {
        reader.number();
      }
    }
    return reader;
  }
};

/// Appends the record that `event` was read from.
void append_event(Words& out, const Event& event);

/// Consecutive events, and the objects whose outcome they showed.
struct Batch {
  std::size_t most_events = 192;  ///< Few enough to stay in the first-level cache.
  /// Without, `finished`, `waits` and Event::life mean nothing, and far fewer lives are in the
  /// cache.
  bool needs_lives = true;
  RawVector<Event> events;
  Words payloads;  ///< The storage for their arguments.

  // Set by the tracker.
  std::vector<const Life*> finished;  ///< In order, and valid until the reader's next batch.
  std::vector<const Event*> others;   ///< The events that are no tracepoint's.
  /// A wait has found its object. Both were in flight at the event `at`.
  struct Wait {
    const Life* waiter;
    const Life* awaited;
    std::uint64_t since_tsc;
    std::uint32_t at;
  };
  std::vector<Wait> waits;
  std::uint64_t latest_tsc = 0;  ///< Among the tracepoints' events.
  std::uint64_t earliest_begin_tsc = UINT64_MAX;
};

}  // namespace shmtrace::model
