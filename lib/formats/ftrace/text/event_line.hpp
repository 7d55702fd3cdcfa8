// The lines that the kernel, trace-cmd and perf print for events, losses and headers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/ftrace/text/scanner.hpp"

namespace shmtrace::ftrace {

struct Stamp {
  enum class Form : std::uint8_t {
    absent,
    count,     ///< A whole number of ticks.
    seconds,   ///< With decimals. `value` is in nanoseconds.
    relative,  ///< "12us" since the trace began. `value` is in nanoseconds.
  };
  Form form = Form::absent;
  std::uint64_t value = 0;
};

struct Task {
  std::string_view name;
  std::uint32_t id = 0;
};

/// "poller_0-168 [000] d.h.. 85943138659: " and what follows.
struct EventLine {
  Task task;
  std::uint32_t cpu = 0;
  Stamp stamp;
  std::string_view body;
};

struct LossLine {
  std::uint32_t cpu = 0;
  std::uint64_t count = 0;  ///< 0 if it is not known.
};

/// "# entries-in-buffer/entries-written: 553/1908   #P:2"
struct BufferCounts {
  std::uint64_t overwritten = 0;
  std::uint64_t cpus = 0;
};

bool take_stamp(Scanner& in, Stamp& stamp) noexcept;

[[nodiscard]] bool parse_event_line(std::string_view line, EventLine& event) noexcept;
/// "reactor_2 4309/4312 [002] 5012.341200: irq:softirq_entry: vec=4". The body starts at the
/// event's name, after its system.
[[nodiscard]] bool parse_perf_line(std::string_view line, EventLine& event) noexcept;
/// The function in a line of perf's call chains: "ffffffff81a41d02 schedule+0x5e (vmlinux)".
[[nodiscard]] std::optional<std::string_view> parse_perf_frame(std::string_view line) noexcept;
[[nodiscard]] std::optional<LossLine> parse_loss_line(std::string_view line) noexcept;
[[nodiscard]] std::optional<BufferCounts> parse_buffer_counts(std::string_view line) noexcept;

/// Whether the line has something like an event's time or a call's, as what is left of a damaged
/// one would.
[[nodiscard]] bool has_timestamp(std::string_view line) noexcept;
/// Blank lines, comments, rules, trace-cmd's preamble and shell prompts.
[[nodiscard]] bool says_nothing(std::string_view line) noexcept;

}  // namespace shmtrace::ftrace
