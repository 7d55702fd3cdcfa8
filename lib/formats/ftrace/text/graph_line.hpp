// The lines of the function_graph tracer.
#pragma once

#include <optional>

#include "formats/ftrace/text/event_line.hpp"

namespace shmtrace::ftrace {

/// What follows the columns that say when and where.
struct GraphStep {
  enum class Kind : std::uint8_t {
    entry,
    leaf,  ///< An entry and its exit.
    exit,
    comment,  ///< Another event, or a marker.
    arrow,    ///< Points out that the next call is an interrupt's.
  };
  Kind kind = Kind::arrow;
  std::string_view text;  ///< The function, which an exit may leave out, or the comment.
  std::uint32_t depth = 0;
  std::optional<std::uint64_t> duration;  ///< In nanoseconds.
  bool is_unclosed = false;               ///< A comment that goes on in the next line.
};

struct GraphLine {
  Stamp stamp;
  std::uint32_t cpu = 0;
  std::optional<Task> task;
  GraphStep step;
};

/// " 0)  <idle>-0  =>  sh-291"
struct SwitchBanner {
  std::uint32_t cpu = 0;
  Task from;
  Task to;
};

[[nodiscard]] std::optional<GraphLine> parse_graph_line(std::string_view line) noexcept;
/// "+ 10.500 us |   } /* schedule */", which is also how trace-cmd prints these events' bodies.
[[nodiscard]] std::optional<GraphStep> parse_graph_step(std::string_view text) noexcept;
/// "func=0xffffffffba5ddc00 depth=0", the raw fields of an entry or exit.
[[nodiscard]] std::optional<GraphStep> parse_graph_fields(std::string_view text,
                                                          GraphStep::Kind kind);
[[nodiscard]] std::optional<SwitchBanner> parse_switch_banner(std::string_view line) noexcept;

}  // namespace shmtrace::ftrace
