// The part of reading a trace.dat that calls libtracecmd. The library trusts its input, and on a
// damaged file it prints, crashes or loops, so this runs in a process of its own and sends what it
// finds through a pipe.
#pragma once

#include <cstdint>

#include "base/file.hpp"

namespace shmtrace::ftrace {

/// Followed by `bytes` of content.
struct DatMessage {
  enum class Kind : std::uint32_t {
    clock,        ///< The first: the clock's name. `number` is its rate, or 0.
    is_text,      ///< In its place, for the text of a latency tracer.
    cpu,          ///< `number` is where reading goes on.
    description,  ///< Comes before the first record that needs it.
    records,      ///< Events and losses of the CPU `number`, on the file's own clock.
    damage,       ///< What was skipped, for people.
    end,
  };
  Kind kind = Kind::end;
  std::uint32_t bytes = 0;
  std::uint64_t number = 0;
};

/// Reads from the CPU `first_cpu` on, and then exits. It is killed if the library spins.
[[noreturn]] void send_dat(const File& file, std::uint32_t first_cpu, const File& pipe) noexcept;

}  // namespace shmtrace::ftrace
