#include "formats/ftrace/text/wrapping.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "formats/ftrace/text/event_line.hpp"

namespace shmtrace::ftrace {
namespace {

bool has_time_of_day(std::string_view text) noexcept {
  for (std::size_t at = text.find(':'); at < text.size(); at = text.find(':', at + 1)) {
    if (at >= 2 && at + 3 < text.size() && is_digit(text[at - 1]) && is_digit(text[at + 1]) &&
        is_digit(text[at + 2])) {
      return true;
    }
  }
  return false;
}

/// "[ 5014.740000]", "[Tue Mar  4 02:17:41 2025]", "[  +0.000007]", "[ T4312]", "[    C2]"
std::size_t bracket_length(std::string_view text) noexcept {
  constexpr std::size_t kLongest = 48;
  const std::size_t close = text.substr(0, kLongest).find(']');
  if (!text.starts_with('[') || close == std::string_view::npos) return 0;
  const std::string_view inside = text.substr(1, close - 1);
  Scanner in(unindented(inside));
  const bool is_caller = in.take('T') || in.take('C');
  in.take('+');
  std::uint64_t number = 0;
  const bool is_known = in.number(number) && (is_caller ? in.at_end() : in.take('.'));
  return is_known || has_time_of_day(inside) ? close + 1 : 0;
}

/// "<4>" of a raw log, "4,1207,5014740000,-;" of /dev/kmsg, "kern  :warn  : " of `dmesg -x`
std::size_t level_length(std::string_view text) noexcept {
  constexpr std::size_t kDecodedLevel = 14;
  if (text.starts_with("kern  :") && text.substr(0, kDecodedLevel).ends_with(':'))
    return std::min(kDecodedLevel, text.size());
  Scanner in(text);
  std::uint64_t number = 0;
  if (in.take('<')) {
    if (!in.number(number) || !in.take('>') || in.peek() == '-') return 0;
    return text.size() - in.rest().size();
  }
  for (int i = 0; i < 3; ++i) {
    if (!in.number(number) || !in.take(',')) return 0;
  }
  in.take_while([](char letter) { return letter != ';' && !is_blank(letter); });
  return in.take(';') ? text.size() - in.rest().size() : 0;
}

/// "Mar 04 02:17:41 store-03 kernel:", "2025-03-04T02:17:41,123456+00:00"
std::size_t date_length(std::string_view text) noexcept {
  constexpr std::size_t kLongest = 128;
  const std::size_t at = text.substr(0, kLongest).find("kernel:");
  if (at != std::string_view::npos && (at == 0 || is_blank(text[at - 1]))) {
    const std::string_view before = text.substr(0, at);
    // Otherwise it is a word in an event's text.
    if (before.find(": ") == std::string_view::npos && before.find('|') == std::string_view::npos)
      return at + 7;
  }
  const std::string_view word = Scanner(text).word();
  return word.size() > 18 && word[4] == '-' && word[10] == 'T' && has_time_of_day(word)
             ? word.size()
             : 0;
}

}  // namespace

BareLine without_prefix(std::string_view line) noexcept {
  constexpr int kMostPrefixes = 16;
  BareLine bare{line};
  for (int count = 0; count < kMostPrefixes; ++count) {
    const std::string_view text = unindented(bare.text);
    std::size_t length = 1;
    if (!text.starts_with('>')) {
      length = std::max({bracket_length(text), level_length(text)});
      if (length == 0) length = date_length(text);
      if (length == 0) break;
      bare.is_from_log = true;
    }
    bare.text = text.substr(length);
    if (bare.text.starts_with(' ')) bare.text.remove_prefix(1);
  }
  return bare;
}

TraceLines::TraceLines(const File& file) : lines_(file) {
  LineReader ahead(file);
  std::optional<std::string_view> first = ahead.next();
  while (first && first->empty()) first = ahead.next();
  const std::string start = lowercase(unindented(first.value_or("")).substr(0, 14));
  is_page_ = start == "<!doctype html" || start.starts_with("<html");
}

std::string_view TraceLines::made_plain(std::string_view line) {
  constexpr std::string_view kHardBlank = "\u00a0";
  constexpr std::size_t kHeadBytes = 48;
  // Elsewhere they are an event's own text.
  const bool is_padded = line.find(kHardBlank) < kHeadBytes;
  const bool is_coloured = line.find("\x1b[0m") != line.npos || line.find("\x1b[m") != line.npos;
  plain_.clear();
  for (Scanner in(line); !in.at_end();) {
    if (Scanner ahead = in; is_coloured && ahead.take("\x1b[")) {
      ahead.take_while([](char letter) { return is_digit(letter) || letter == ';'; });
      if (ahead.take('m') || ahead.take('K')) {
        in = ahead;
        continue;
      }
    }
    if (is_padded && in.take(kHardBlank)) {
      plain_ += ' ';
    } else {
      in.take(plain_.append(1, in.peek()).back());
    }
  }
  plain_.erase(plain_.find_last_not_of(' ') + 1);
  return plain_;
}

std::optional<std::string_view> TraceLines::next_in_page() {
  constexpr std::size_t kNowhere = std::string_view::npos;
  while (std::optional<std::string_view> line = lines_.next()) {
    if (!is_in_trace_) {
      // Early pages hold the text in a string of JavaScript.
      const std::size_t tag = line->find("class=\"trace-data\"");
      const std::size_t start =
          tag != kNowhere ? line->find('>', tag)
                          : (line->ends_with("linuxPerfData = \"\\") ? line->size() - 1 : kNowhere);
      if (start == kNowhere) continue;
      is_in_trace_ = true;
      line->remove_prefix(start + 1);
    }
    // Other tracers' data is JSON.
    if (const std::string_view text = unindented(*line);
        text.starts_with('{') || text.starts_with("[{")) {
      is_in_trace_ = false;
      continue;
    }
    if (const std::size_t end = line->find("</script>"); end != kNowhere) {
      is_in_trace_ = false;
      line = line->substr(0, end);
    }
    for (const std::string_view escape : {"\\n\\", "\\n\";"}) {
      if (line->ends_with(escape)) line->remove_suffix(escape.size());
    }
    return line;
  }
  return std::nullopt;
}

}  // namespace shmtrace::ftrace
