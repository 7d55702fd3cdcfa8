// The one event model that every command consumes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "shared/catalog/description.hpp"
#include "model/record.hpp"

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

/// A description, with what the reading path needs worked out once.
struct Tracepoint : catalog::Description {
  std::uint32_t index = 0;  ///< Dense within a Schema, for tables beside it.
  Kind kind = Kind::tracepoint;
  std::uint16_t type = kNoType;  ///< Its object's, in Schema::types().
  bool has_strings = false;
  bool is_unknown = false;  ///< The trace has its events but not its description.

  struct Parent {
    std::uint32_t argument;
    std::uint16_t type;
  };
  std::vector<Parent> parents;
  /// In SPDK files, the argument `ctx`, which may hold a parent of any type.
  std::optional<std::uint32_t> context_argument;
};

/// A thread as the merge has met it.
struct Stream : Thread {
  std::uint32_t index = 0;  ///< Dense within a Reader, for tables beside it.
  std::uint32_t lane = 0;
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

/// What an event is to the object in its `slot`, by the rules for analyses.
enum class Link : std::uint8_t {
  none,    ///< It belongs to no object that is open.
  begins,  ///< See also Event::displaced.
  step,
  ends,      ///< The object is complete.
  cut,       ///< It shows that a gap has cut the object, which is closed now.
  no_begin,  ///< The first event of an object whose begin is missing. See also Event::displaced.
};

/// What became of an object that was still open when another took its slot.
enum class Displaced : std::uint8_t { nothing, reused, cut };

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

  // Set by the object table.
  ObjectId id;              ///< What dumps show. In SPDK files it outlasts the object's end.
  std::uint64_t begin_tsc;  ///< If there is an id.
  ObjectId related;         ///< The object that a parent argument names.
  ObjectId parent;          ///< On a begin: its parent, which is open.
  std::uint32_t slot;       ///< Unless the link is none. Dense, and reused once it is closed.
  std::uint32_t parent_slot;
  Link link;
  Displaced displaced;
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

/// Consecutive events, and the storage for their arguments.
struct Batch {
  std::size_t most_events = 128;  ///< Few enough to stay in the first-level cache.
  RawVector<Event> events;
  Words payloads;
};

}  // namespace shmtrace::model
