// Turns slots into records. One decoder serves every layout.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "formats/spdk/geometry.hpp"
#include "model/glance.hpp"
#include "model/record.hpp"
#include "shared/catalog/description.hpp"

namespace shmtrace::spdk {

using Slots = model::RawVector<Slot>;

/// No event takes more slots than this.
inline constexpr std::size_t kLongestChain = 94;
inline constexpr std::uint64_t kSlotsPerRead = 4096;

class Decoder {
 public:
  explicit Decoder(std::uint32_t tracepoint_count)
      : plans_(tracepoint_count), continuation_id_(tracepoint_count) {}

  void add(const catalog::Description& tracepoint);
  [[nodiscard]] bool knows(std::uint32_t id) const noexcept {
    return id < plans_.size() && plans_[id].is_known;
  }

  /// Whether the slot starts an event. Continuations without their head are passed over.
  [[nodiscard]] bool is_head(const Slot& slot) const noexcept {
    return slot.tsc != 0 && slot.id != continuation_id_;
  }
  [[nodiscard]] std::uint64_t count_events(std::span<const Slot> slots) const noexcept;
  [[nodiscard]] std::size_t slots_of(std::uint32_t id) const noexcept {
    return id < plans_.size() ? plans_[id].slots : 1;
  }

  [[nodiscard]] std::size_t longest_chain() const noexcept { return longest_chain_; }

  struct Result {
    std::uint64_t events = 0;
    std::uint64_t last_tsc = 0;
    std::uint64_t broken_chains = 0;  ///< Events that are appended without their arguments.
  };
  /// Appends the events that start in the first `heads` slots. Chains may run on past those.
  Result decode(std::span<const Slot> slots, std::size_t heads, model::Words& out) const;
  /// Replaces `out` with the wanted ones of those events. `interests` is by the slots' ids, and has
  /// one more for continuations. An argument that is lost reads as the object.
  void sight(std::span<const Slot> slots, std::size_t heads,
             std::span<const model::Interest> interests,
             model::RawVector<model::Sighting>& out) const;

 private:
  /// A number is read where it lies, in one slot or in two. Each piece is the top of the word that
  /// ends with it, so no load passes the chain's end.
  struct Argument {
    std::uint16_t offset;  ///< Among the arguments' bytes.
    std::uint16_t size;
    bool is_string;
    std::array<std::uint16_t, 2> word_at = {};  ///< In bytes from the head.
    std::array<std::uint8_t, 2> shift = {};
    std::array<std::uint64_t, 2> mask = {};

    void locate() noexcept;
    [[nodiscard]] std::uint64_t number_in(const Slot* chain) const noexcept;
  };
  struct Plan {
    bool is_known = false;
    bool has_type = false;
    std::size_t slots = 1;
    std::vector<Argument> arguments;
  };

  /// Whether all of an event's continuations follow its head.
  [[nodiscard]] bool is_whole(std::span<const Slot> chain, const Plan& plan) const noexcept;
  /// Returns where the next argument goes.
  static std::uint64_t* put_string(const Slot* chain, const Argument& argument, std::uint64_t* at);

  std::vector<Plan> plans_;
  std::uint32_t continuation_id_;  ///< One past the last tracepoint's.
  std::size_t longest_chain_ = 1;
};

/// Appends `count` slots from number `first` on, going round the ring. Those that the file lacks
/// read as never written.
void read_slots(const File& file, const History& history, std::uint64_t first, std::uint64_t count,
                Slots& out);

[[nodiscard]] std::vector<std::uint64_t> read_counters(const File& file, const History& history);

}  // namespace shmtrace::spdk
