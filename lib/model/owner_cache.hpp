#pragma once

#include <array>
#include <cstdint>

#include "model/event.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::model {

/// Keeps something made from an event's owner, such as its text, for the next event that has it.
template <class Value>
class OwnerCache {
 public:
  OwnerCache() : entries_(kEntries) {}

  /// `make(event)` gives the value.
  template <class Make>
  const Value& get(const Event& event, Make make) {
    const std::uint64_t key = std::uint64_t{event.tracepoint->process} << 40 |
                              std::uint64_t{event.owner} << 8 |
                              static_cast<std::uint8_t>(event.tracepoint->owner_prefix);
    Entry& entry = entries_[(key * 0x9e3779b97f4a7c15) >> (64 - kBits)];
    if (entry.key != key || event.tsc - entry.since > entry.span ||
        entry.version != event.tracepoint->trace->owners.version()) [[unlikely]] {
      renew(entry, key, event, make);
    }
    return entry.value;
  }

 private:
  static constexpr unsigned kBits = 10;
  static constexpr std::size_t kEntries = 1 << kBits;
  struct Entry {
    std::uint64_t key = UINT64_MAX;
    std::uint64_t since = 0;
    std::uint64_t span = 0;
    std::uint64_t version = 0;
    Value value{};
  };

  template <class Make>
  [[gnu::noinline]] void renew(Entry& entry, std::uint64_t key, const Event& event, Make make) {
    const Owners& owners = event.tracepoint->trace->owners;
    const auto [since, until] = owners.steady_range(event.owner, event.tsc);
    entry = {key, since, until - since, owners.version(), make(event)};
  }

  std::vector<Entry> entries_;
};

}  // namespace shmtrace::model
