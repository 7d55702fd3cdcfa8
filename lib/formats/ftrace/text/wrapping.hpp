// What surrounds ftrace text on its way to a file: a log's prefixes, a mail's quotes, a web page.
#pragma once

#include <utility>

#include "base/line_reader.hpp"

namespace shmtrace::ftrace {

struct BareLine {
  std::string_view text;
  bool is_from_log = false;  ///< Where the kernel's other messages lie between the trace's lines.
};

/// Takes off a mail's quotes and what dmesg, a console, netconsole, syslog or the journal put
/// first.
[[nodiscard]] BareLine without_prefix(std::string_view line) noexcept;

/// A file's lines, or if it is a systrace page, those of the traces in it. A terminal's colours
/// are taken out, and a browser's padding is made plain.
class TraceLines {
 public:
  explicit TraceLines(const File& file);

  [[nodiscard]] std::optional<std::string_view> next() {
    const std::optional<std::string_view> line = is_page_ ? next_in_page() : lines_.next();
    if (std::exchange(checked_bytes_, lines_.bytes_read()) != lines_.bytes_read())
      is_all_plain_ = is_plain(lines_.held());
    if (line && !is_all_plain_ && !is_plain(*line)) [[unlikely]]
      return made_plain(*line);
    return line;
  }
  [[nodiscard]] bool is_page() const noexcept { return is_page_; }
  [[nodiscard]] const LineReader& reader() const noexcept { return lines_; }

 private:
  static bool is_plain(std::string_view text) noexcept {
    return text.find('\x1b') == text.npos && text.find('\xa0') == text.npos;
  }
  std::optional<std::string_view> next_in_page();
  std::string_view made_plain(std::string_view line);

  LineReader lines_;
  std::string plain_;
  std::uint64_t checked_bytes_ = 0;
  bool is_all_plain_ = false;  ///< Of what the reader holds, which spares a search of each line.
  bool is_page_ = false;
  bool is_in_trace_ = false;
};

}  // namespace shmtrace::ftrace
