// The lock-free steps on a control area, which tools and the application's triggers share.
// All are async-signal-safe, and finish in bounded time whatever bytes the area holds.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <cstdint>
#include <string_view>

namespace shmtrace::control {

/// Derives every switch from the settings again, under a new generation.
void publish(abi::Settings& settings, abi::Switches& switches) noexcept;

/// Derives the switch of a tracepoint that has just registered.
void publish_one(abi::Settings& settings, abi::Switches& switches, std::uint32_t id) noexcept;

void append(abi::Log& log, std::uint64_t tsc, const abi::Scope& scope, std::uint64_t doubtful_types,
            std::string_view text) noexcept;

[[nodiscard]] inline bool is_muted(abi::Settings& settings, std::uint32_t lcore) noexcept {
  if (lcore >= abi::kMaxLcores) return false;
  const auto word = abi::shared(settings.muted_lcores[lcore / 64]).load(std::memory_order_relaxed);
  return ((word >> (lcore % 64)) & 1) != 0;
}

/// Copies a word at a time, since the other side may be storing meanwhile.
template <class T>
void copy_shared(T& to, const T& from) noexcept {
  static_assert(sizeof(T) % 8 == 0 && alignof(T) >= 8);
  using Word [[gnu::may_alias]] = std::uint64_t;
  for (std::size_t i = 0; i < sizeof(T) / 8; ++i) {
    __atomic_store_n(reinterpret_cast<Word*>(&to) + i,
                     __atomic_load_n(reinterpret_cast<const Word*>(&from) + i, __ATOMIC_RELAXED),
                     __ATOMIC_RELAXED);
  }
}

}  // namespace shmtrace::control
