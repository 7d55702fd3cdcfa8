// The whole terminal, for as long as a command shows something live.
#pragma once

#include <cstddef>
#include <string_view>

namespace shmtrace::app {

/// The terminal is put back when this is destroyed, when a signal ends the program, and while the
/// program is suspended. There is at most one.
class Screen {
 public:
  struct Size {
    std::size_t rows = 24;
    std::size_t columns = 80;
  };

  /// Whether standard output is a terminal that can do this.
  [[nodiscard]] static bool is_possible();

  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  [[nodiscard]] Size size() const;
  /// Whether it was resized or resumed since the last call.
  [[nodiscard]] bool take_staleness() const;
  /// Whether q has been typed. It never waits.
  [[nodiscard]] bool is_asked_to_quit() const;
  /// `text` fits, and has no control characters but newlines.
  void draw(std::string_view text) const;
};

}  // namespace shmtrace::app
