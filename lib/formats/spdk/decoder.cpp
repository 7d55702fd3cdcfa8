#include "formats/spdk/decoder.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace shmtrace::spdk {

namespace {

/// Where one of the arguments' bytes is from the head, and how many more that slot holds with it.
std::pair<std::size_t, std::size_t> place_of_byte(std::size_t offset) noexcept {
  if (offset < 8) return {offsetof(Slot, arguments) + offset, 8 - offset};
  const std::size_t within = (offset - 8) % kContinuationBytes;
  return {(1 + (offset - 8) / kContinuationBytes) * sizeof(Slot) + kContinuationOffset + within,
          kContinuationBytes - within};
}

}  // namespace

void Decoder::Argument::locate() noexcept {
  std::size_t done = 0;
  for (std::size_t piece = 0; piece < 2 && done < std::min<std::size_t>(size, 8); ++piece) {
    const auto [at, room] = place_of_byte(offset + done);
    const std::size_t bytes = std::min(std::min<std::size_t>(size, 8) - done, room);
    word_at[piece] = static_cast<std::uint16_t>(at + bytes - 8);
    shift[piece] = static_cast<std::uint8_t>(64 - 8 * (bytes + done));
    mask[piece] = (UINT64_MAX >> (64 - 8 * bytes)) << (8 * done);
    done += bytes;
  }
}

inline std::uint64_t Decoder::Argument::number_in(const Slot* chain) const noexcept {
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), reinterpret_cast<const char*>(chain) + word_at[0], 8);
  std::memcpy(&words[1], reinterpret_cast<const char*>(chain) + word_at[1], 8);
  return (words[0] >> shift[0] & mask[0]) | (words[1] >> shift[1] & mask[1]);
}

void Decoder::add(const catalog::Description& tracepoint) {
  Plan plan{
      true, !tracepoint.object.name.empty() || tracepoint.role == catalog::Role::begins, 1, {}};
  std::size_t bytes = 0;
  for (const catalog::Argument& argument : tracepoint.arguments) {
    plan.arguments.push_back({static_cast<std::uint16_t>(bytes),
                              static_cast<std::uint16_t>(argument.size),
                              argument.type == catalog::Type::string});
    plan.arguments.back().locate();
    bytes += argument.size;
  }
  if (bytes > 8) plan.slots += (bytes - 8 + kContinuationBytes - 1) / kContinuationBytes;
  longest_chain_ = std::max(longest_chain_, plan.slots);
  plans_.at(tracepoint.id - SHMTRACE_ID_FIRST_USER) = std::move(plan);
}

std::uint64_t Decoder::count_events(std::span<const Slot> slots) const noexcept {
  return static_cast<std::uint64_t>(
      std::ranges::count_if(slots, [&](const Slot& slot) { return is_head(slot); }));
}

inline bool Decoder::is_whole(std::span<const Slot> chain, const Plan& plan) const noexcept {
  for (std::size_t i = 1; i < plan.slots; ++i) {
    if (i == chain.size() || chain[i].id != continuation_id_ || chain[i].tsc != chain[0].tsc)
      return false;
  }
  return true;
}

std::uint64_t* Decoder::put_string(const Slot* chain, const Argument& argument, std::uint64_t* at) {
  std::array<char, UINT8_MAX + 1> text{};
  const std::size_t size = std::min<std::size_t>(argument.size, UINT8_MAX);
  for (std::size_t done = 0; done < size;) {
    const auto [from, room] = place_of_byte(argument.offset + done);
    const std::size_t bytes = std::min(size - done, room);
    std::memcpy(&text[done], reinterpret_cast<const char*>(chain) + from, bytes);
    done += bytes;
  }
  const std::size_t length = std::strlen(text.data());
  at[shmtrace_string_words(length) - 1] = 0;
  at[0] = length;
  std::memcpy(reinterpret_cast<char*>(at) + 2, text.data(), length);
  return at + shmtrace_string_words(length);
}

Decoder::Result Decoder::decode(std::span<const Slot> slots, std::size_t heads,
                                model::Words& out) const {
  constexpr std::uint32_t kLastId = model::kFirstKernelId - SHMTRACE_ID_FIRST_USER - 1;
  constexpr std::size_t kMostWordsPerSlot = 4 + 2 * SHMTRACE_MAX_ARGS;
  static const Plan unknown;
  Result result;
  const std::size_t start = out.size();
  out.resize(start + slots.size() * kMostWordsPerSlot);
  std::uint64_t* at = out.data() + start;

  for (std::size_t index = 0; index < heads; ++index) {
    const Slot& slot = slots[index];
    if (!is_head(slot)) continue;
    const Plan& plan = slot.id < continuation_id_ ? plans_[slot.id] : unknown;
    std::uint64_t* record = at;
    std::uint64_t header = (std::min<std::uint32_t>(slot.id, kLastId) + SHMTRACE_ID_FIRST_USER) |
                           SHMTRACE_RECORD_OBJECT |
                           (plan.has_type ? SHMTRACE_RECORD_ZERO_IS_OBJECT : 0) |
                           (slot.size != 0 ? SHMTRACE_RECORD_SIZE : 0) |
                           std::uint64_t{slot.owner} << SHMTRACE_RECORD_OWNER_SHIFT;
    at[1] = result.last_tsc = slot.tsc;
    at[2] = slot.object;
    at[3] = slot.size;
    at += slot.size != 0 ? 4 : 3;
    if (is_whole(slots.subspan(index), plan)) [[likely]] {
      for (const Argument& argument : plan.arguments) {
        if (argument.is_string) [[unlikely]] {
          at = put_string(&slot, argument, at);
        } else {
          *at++ = argument.number_in(&slot);
        }
      }
      index += plan.slots - 1;
    } else {
      ++result.broken_chains;
    }
    *record = header | static_cast<std::uint64_t>(at - record) << SHMTRACE_RECORD_WORDS_SHIFT;
    ++result.events;
  }
  out.resize(static_cast<std::size_t>(at - out.data()));
  return result;
}

void Decoder::sight(std::span<const Slot> slots, std::size_t heads,
                    std::span<const model::Interest> interests,
                    model::RawVector<model::Sighting>& out) const {
  out.resize(heads + 1);
  model::Sighting* at = out.data();
  for (std::size_t index = 0; index < heads; ++index) {
    const Slot& slot = slots[index];
    const model::Interest& interest = interests[std::min<std::uint32_t>(slot.id, continuation_id_)];
    *at = {slot.tsc, slot.object, slot.object, std::uint32_t{slot.id} + SHMTRACE_ID_FIRST_USER};
    if (interest.argument && is_whole(slots.subspan(index), plans_[slot.id]))
      at->argument = plans_[slot.id].arguments[*interest.argument].number_in(&slot);
    at += interest.is_wanted && slot.tsc != 0 ? 1 : 0;
  }
  out.resize(static_cast<std::size_t>(at - out.data()));
}

void read_slots(const File& file, const History& history, std::uint64_t first, std::uint64_t count,
                Slots& out) {
  while (count > 0) {
    const std::uint64_t index = first % history.slot_count;
    const std::uint64_t run = std::min(count, history.slot_count - index);
    out.resize(out.size() + run);
    const std::span<Slot> target = std::span(out).last(run);
    const std::size_t got =
        file.read_at(history.slots_at + index * sizeof(Slot), target.data(), target.size_bytes());
    std::ranges::fill(target.subspan(got / sizeof(Slot)), Slot{});
    first += run;
    count -= run;
  }
}

std::vector<std::uint64_t> read_counters(const File& file, const History& history) {
  std::vector<std::uint64_t> counters(history.counter_count);
  file.read_at(history.counters_at, counters.data(), counters.size() * sizeof counters[0]);
  return counters;
}

}  // namespace shmtrace::spdk
