// The ways in which events are printed, where splitting at "name=" would not do.
#pragma once

#include "formats/ftrace/text/fields.hpp"

namespace shmtrace::ftrace {

/// Literal text with holes like {d pid}. d is an integer, u one without a sign, x a system call's
/// result, f a fraction, s any text, w one word, S a task's state, R an interrupt's result, and v
/// whatever its text shows.
class Pattern {
 public:
  /// `events` has names and globs that end in a star, with blanks between them.
  Pattern(std::string_view events, std::string_view format);

  [[nodiscard]] bool is_of(std::string_view event) const;
  [[nodiscard]] bool match(std::string_view text, Fields& fields) const;

 private:
  struct Hole {
    char kind;
    std::string_view name;
    std::string_view then;
  };

  bool match_from(std::size_t index, std::string_view text, Fields& fields, int& tries) const;

  std::string_view events_;
  std::string_view opening_;
  std::vector<Hole> holes_;
};

[[nodiscard]] std::vector<const Pattern*> patterns_of(std::string_view event);

/// The tracers other than `nop` print lines that name no event. This gives such a line's event, or
/// nothing, and puts into `text` what the patterns of that event match.
[[nodiscard]] std::string_view event_of_tracer_line(std::string_view body, std::string& text);

}  // namespace shmtrace::ftrace
