#include "formats/spdk/text/line.hpp"

#include <shmtrace/abi/control.hpp>

#include <algorithm>

#include "base/strings.hpp"
#include "formats/ftrace/text/scanner.hpp"
#include "shared/catalog/description.hpp"

namespace shmtrace::spdk {
namespace {

using ftrace::Scanner;

/// A label is cut to this, with or without its colon, and the value follows at once.
constexpr std::size_t kLabelColumns = 7;

bool take_microseconds(Scanner& in, std::uint64_t& ns) noexcept {
  if (!in.number(ns, UINT64_MAX / 4000) || !in.take('.') || !ftrace::is_digit(in.peek()))
    return false;
  ns = ns * 1000 + in.fraction(1000);
  return true;
}

std::optional<PrintedId> parse_id(std::string_view text) noexcept {
  constexpr std::uint64_t kLargest = (std::uint64_t{1} << 48) - 2;
  if (text.empty() || ftrace::is_digit(text[0])) return std::nullopt;
  const std::optional<std::uint64_t> number = parse_unsigned(text.substr(1));
  if (!number || *number > kLargest) return std::nullopt;
  return PrintedId{text[0], *number};
}

bool is_tracepoint_name(std::string_view word) noexcept {
  return word.size() >= 3 && word[0] >= 'A' && word[0] <= 'Z' &&
         std::ranges::all_of(word, [](char letter) {
           return ftrace::is_name_letter(letter) && (letter < 'a' || letter > 'z');
         });
}

/// An owner's description may be any text, but it is padded, and names have an underscore.
bool take_owner_and_name(Scanner& in, PrintedEvent& event) noexcept {
  const std::string_view rest = ftrace::unindented(in.rest());
  for (const bool needs_underscore : {true, false}) {
    for (Scanner ahead(rest); !ahead.at_end(); ahead.blanks()) {
      const std::string_view word = ahead.word();
      if (word == "id:" || word == "size:") break;
      if (!is_tracepoint_name(word) || (needs_underscore && word.find('_') == word.npos)) continue;
      event.owner = trim({rest.data(), word.data()});
      event.name = word;
      in = ahead;
      return true;
    }
  }
  return false;
}

bool is_label(std::string_view word) noexcept {
  Scanner in(word);
  const std::string_view name = in.name();
  return !name.empty() && !ftrace::is_digit(name[0]) && name.size() < kLabelColumns && in.take(':');
}

void split_columns(Scanner in, std::vector<PrintedArgument>& columns) {
  for (in.blanks(); !in.at_end(); in.blanks()) {
    const std::string_view word = in.word();
    const bool is_labelled = is_label(word);
    const bool is_cut = !is_labelled && word.size() > kLabelColumns &&
                        Scanner(word).name().size() >= kLabelColumns && !ftrace::is_digit(word[0]);
    if ((!is_labelled && !is_cut && !columns.empty()) ||
        columns.size() == catalog::kMaxArguments / 2) {
      std::string_view& value = columns.back().value;
      value = {value.empty() ? word.data() : value.data(), word.data() + word.size()};
    } else if (is_labelled || is_cut) {
      const std::size_t end = is_cut ? kLabelColumns : word.find(':');
      columns.push_back({word.substr(0, end), word.substr(is_cut ? end : end + 1)});
      Scanner ahead = in;
      ahead.blanks();
      if (const std::string_view next = ahead.word();
          columns.back().value.empty() && !is_label(next)) {
        columns.back().value = next;
        in = ahead;
      }
    } else {
      columns.push_back({"text", word});
    }
  }
}

/// Returns whether the column is one of spdk_trace's own, and not an argument.
bool take_own_column(const PrintedArgument& column, PrintedEvent& event, bool& has_id) {
  Scanner in(column.value);
  if (column.name == "size" && event.size == 0 && !has_id)
    return in.number(event.size) && event.size != 0;
  if (column.name == "object" && !has_id) {
    event.address = parse_unsigned(column.value, 16).value_or(0);
    return event.address != 0;
  }
  if (std::uint64_t age = 0; column.name == "time" && event.id && take_microseconds(in, age)) {
    event.age_ns = age;
    return true;
  }
  if (column.name != "id" || has_id) return false;
  const std::string_view word = in.word();
  event.id = parse_id(word);
  in.blanks();
  if (in.take('(')) event.parent = parse_id(in.rest().substr(0, in.rest().find(')')));
  return has_id = event.id || word == "N/A";
}

}  // namespace

bool parse_printed_event(std::string_view line, PrintedEvent& event) {
  constexpr std::size_t kLongestHead = 48;
  // A thread's name stands before the lcore, and grep may put a file or a line number there.
  const std::string_view head = line.substr(0, kLongestHead);
  for (std::size_t colon = head.find(": "); colon < head.size();
       colon = head.find(": ", colon + 1)) {
    std::size_t start = colon;
    while (start > 0 && ftrace::is_digit(line[start - 1])) --start;
    Scanner in(line.substr(start));
    std::uint64_t lcore = 0;
    if (!in.number(lcore, 2 * abi::kMaxLcores - 2) || !in.take(':')) continue;
    in.blanks();
    if (!take_microseconds(in, event.ns) || in.blanks() == 0) continue;
    event.lcore = static_cast<std::uint32_t>(lcore);
    const std::string_view before = line.substr(0, start);
    event.thread = trim(before.substr(before.find_last_of(":>") + 1));
    event.ticks.reset();
    if (Scanner ahead = in; ahead.take('(')) {
      ahead.blanks();
      if (std::uint64_t ticks = 0; ahead.number(ticks, INT64_MAX) && ahead.take(')')) {
        event.ticks = ticks;
        in = ahead;
      }
    }
    if (!take_owner_and_name(in, event)) return false;
    event.size = event.address = 0;
    event.id = event.parent = std::nullopt;
    event.age_ns.reset();
    event.arguments.clear();
    split_columns(in, event.arguments);
    bool has_id = false;
    std::size_t kept = 0;
    for (const PrintedArgument& column : event.arguments) {
      if (!take_own_column(column, event, has_id)) event.arguments[kept++] = column;
    }
    event.arguments.resize(kept);
    return true;
  }
  return false;
}

}  // namespace shmtrace::spdk
