// Events that prove their own integrity, for tests of races and faults.
#pragma once

#include <cstdint>
#include <string>

namespace shmtrace::test {

/// Writes event number `sequence` of this thread. Its length varies, and each of its fields
/// follows from the number, so a torn or mixed one cannot pass for whole.
void write_checked(std::uint64_t sequence);
void write_checked_range(std::uint64_t first, std::uint64_t count);

struct Audit {
  std::uint64_t kept = 0;
  std::uint64_t lost = 0;
  std::uint64_t losses = 0;
  std::uint64_t torn = 0;
  /// Events whose number is not the count of their thread's events and losses before them.
  std::uint64_t misplaced = 0;
  bool is_damaged = false;

  [[nodiscard]] std::uint64_t written() const noexcept { return kept + lost; }
};

/// Reads a trace in which each thread has written only checked events, numbered from 0.
[[nodiscard]] Audit audit(const std::string& path);

}  // namespace shmtrace::test
