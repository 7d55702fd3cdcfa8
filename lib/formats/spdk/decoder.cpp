#include "formats/spdk/decoder.hpp"

#include <algorithm>
#include <cstring>

namespace shmtrace::spdk {

void Decoder::add(const catalog::Description& tracepoint) {
  Plan plan{
      true, !tracepoint.object.name.empty() || tracepoint.role == catalog::Role::begins, 1, {}};
  std::size_t bytes = 0;
  for (const catalog::Argument& argument : tracepoint.arguments) {
    plan.arguments.push_back(
        {static_cast<std::uint16_t>(bytes), static_cast<std::uint16_t>(argument.size),
         argument.type == catalog::Type::string,
         argument.size >= 8 ? UINT64_MAX : (std::uint64_t{1} << (8 * argument.size)) - 1});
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

bool Decoder::gather(std::span<const Slot> chain, const Plan& plan, char* bytes) const {
  std::memcpy(bytes, &chain[0].arguments, 8);
  for (std::size_t i = 1; i < plan.slots; ++i) {
    if (i == chain.size() || chain[i].id != plans_.size() || chain[i].tsc != chain[0].tsc)
      return false;
    std::memcpy(bytes + 8 + (i - 1) * kContinuationBytes,
                reinterpret_cast<const char*>(&chain[i]) + kContinuationOffset, kContinuationBytes);
  }
  return true;
}

Decoder::Result Decoder::decode(std::span<const Slot> slots, std::size_t heads,
                                model::Words& out) const {
  constexpr std::uint32_t kLastId = model::kFirstKernelId - SHMTRACE_ID_FIRST_USER - 1;
  constexpr std::size_t kMostWordsPerSlot = 4 + 2 * SHMTRACE_MAX_ARGS;
  static const Plan unknown;
  Result result;
  std::array<char, 8 + kLongestChain * kContinuationBytes> bytes{};
  const std::size_t start = out.size();
  out.resize(start + slots.size() * kMostWordsPerSlot);
  std::uint64_t* at = out.data() + start;

  for (std::size_t index = 0; index < heads; ++index) {
    const Slot& slot = slots[index];
    if (!is_head(slot)) continue;
    const Plan& plan = slot.id < plans_.size() ? plans_[slot.id] : unknown;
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
    if (gather(slots.subspan(index), plan, bytes.data())) [[likely]] {
      for (const Argument& argument : plan.arguments) {
        const char* value = &bytes[argument.offset];
        if (argument.is_string) [[unlikely]] {
          const std::size_t length = strnlen(value, argument.size);
          at[shmtrace_string_words(length) - 1] = 0;
          at[0] = length;
          std::memcpy(reinterpret_cast<char*>(at) + 2, value, length);
          at += shmtrace_string_words(length);
        } else {
          std::memcpy(at, value, 8);
          *at++ &= argument.mask;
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
  std::array<char, 8 + kLongestChain * kContinuationBytes> bytes{};
  out.resize(heads + 1);
  model::Sighting* at = out.data();
  for (std::size_t index = 0; index < heads; ++index) {
    const Slot& slot = slots[index];
    const model::Interest& interest = interests[std::min<std::size_t>(slot.id, plans_.size())];
    *at = {slot.tsc, slot.object, slot.object, std::uint32_t{slot.id} + SHMTRACE_ID_FIRST_USER};
    if (interest.argument && gather(slots.subspan(index), plans_[slot.id], bytes.data())) {
      const Argument& argument = plans_[slot.id].arguments[*interest.argument];
      std::memcpy(&at->argument, &bytes[argument.offset], 8);
      at->argument &= argument.mask;
    }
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
