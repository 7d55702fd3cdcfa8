#include "formats/ftrace/text/event_line.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "base/units.hpp"
#include "model/cpu_map.hpp"

namespace shmtrace::ftrace {
namespace {

constexpr std::size_t kTaskColumns = 16;
constexpr std::size_t kLatencyTaskColumns = 8;

/// A name fits its column, so what makes it longer stands in front of it: the instance that
/// trace-cmd names, a label, or a log's prefix.
std::string_view without_label(std::string_view task, std::size_t columns) noexcept {
  Scanner in(task);
  in.blanks();
  if (in.take("^C")) in.blanks();  // The terminal's echo of the key that ended `cat trace_pipe`.
  task = in.rest();
  if (task.size() <= columns) [[likely]]
    return task;
  const std::string_view column = task.substr(task.size() - columns);
  const auto ends_label = [](char letter) { return std::string_view(":]>|").find(letter) < 4; };
  const char before = task[task.size() - columns - 1];
  if (is_blank(column[0]) && (is_blank(column[1]) || is_blank(before) || ends_label(before)))
    return unindented(column);
  // The padding is gone, or the name fills its column.
  for (std::size_t at = task.size() - 1; at > 0; --at) {
    if (is_blank(task[at]) && (ends_label(task[at - 1]) || is_blank(task[at - 1])))
      return task.substr(at + 1);
  }
  return task;
}

bool take_time_and_colon(Scanner& in, Stamp& stamp) noexcept {
  Scanner ahead = in;
  if (!take_stamp(ahead, stamp) || !ahead.take(':')) return false;
  in = ahead;
  return true;
}

/// Reads a line on the guess that the task's name ends at `dash`.
[[gnu::flatten]] bool parse_from_dash(std::string_view line, std::size_t dash,
                                      EventLine& event) noexcept {
  Scanner in(line.substr(dash + 1));
  std::uint64_t task = 0;
  std::uint64_t cpu = 0;
  if (!in.number(task, UINT32_MAX) || in.blanks() == 0) return false;
  if (in.take('(')) {
    in.take_while([](char letter) { return is_digit(letter) || letter == '-' || letter == ' '; });
    if (!in.take(')')) return false;
    in.blanks();
  }
  const bool has_brackets = in.take('[');
  if (!in.number(cpu, model::kMaxCpus - 1)) return false;
  // The latency format joins the flags to the CPU.
  if (has_brackets ? !in.take(']') : in.word().size() < 4) return false;
  in.blanks();
  if (!take_time_and_colon(in, event.stamp)) {
    if (!has_brackets) return false;
    in.word();
    in.blanks();
    if (!take_time_and_colon(in, event.stamp)) return false;
  }
  in.blanks();
  if (in.take("(+")) [[unlikely]] {  // The time since the last event, by trace-cmd's ts-diff.
    in.word();
    in.blanks();
  }
  event.task = {
      without_label(line.substr(0, dash), has_brackets ? kTaskColumns : kLatencyTaskColumns),
      static_cast<std::uint32_t>(task)};
  event.cpu = static_cast<std::uint32_t>(cpu);
  event.body = in.rest();
  return !event.body.empty();
}

/// "$ cat trace", "root@host:~# ", "[me@host tmp]$ ls", "/ # ", "PS C:\> "
bool is_prompt(std::string_view line) noexcept {
  constexpr std::size_t kLongestPrompt = 120;
  const std::size_t sign = line.find_first_of("$#%>");
  if (sign > kLongestPrompt || has_timestamp(line)) return false;
  if (sign + 1 < line.size() && line[sign + 1] != ' ') return false;
  const std::string_view before = trim(line.substr(0, sign));
  if (line[sign] == '>') return before.starts_with("PS ") || before.find(":\\") == 1;
  if (before.empty()) return line.find(" us ") == std::string_view::npos;
  return before.find('@') != std::string_view::npos ||
         before.find_first_of(" )") == std::string_view::npos;
}

}  // namespace

bool take_stamp(Scanner& in, Stamp& stamp) noexcept {
  Scanner ahead = in;
  std::uint64_t whole = 0;
  if (!ahead.number(whole)) return false;
  stamp = {Stamp::Form::count, whole};
  if (ahead.take('.')) {
    if (!is_digit(ahead.peek()) || whole >= UINT64_MAX / kNsPerSecond) return false;
    stamp = {Stamp::Form::seconds, whole * kNsPerSecond + ahead.fraction(kNsPerSecond)};
  } else if (ahead.take("us")) {
    if (whole > UINT64_MAX / 1000) return false;
    stamp = {Stamp::Form::relative, whole * 1000};
    ahead.take_while([](char mark) { return std::string_view(" +!#*@$").find(mark) < 7; });
  }
  in = ahead;
  return true;
}

bool parse_event_line(std::string_view line, EventLine& event) noexcept {
  // A name may hold anything, so its usual end is tried before the dashes that could be inside it.
  if (line.size() > kTaskColumns && line[kTaskColumns] == '-' &&
      parse_from_dash(line, kTaskColumns, event)) {
    return true;
  }
  // Further on, a match would be an event that a comment or a damaged line quotes.
  constexpr std::size_t kLongestTask = 96;
  const std::string_view text = unindented(line);
  const std::string_view front = text.substr(0, kLongestTask);
  for (std::size_t dash = front.find('-'); dash < front.size(); dash = front.find('-', dash + 1)) {
    if (!parse_from_dash(text, dash, event)) continue;
    return dash <= kTaskColumns || !(text.starts_with('#') || has_timestamp(text.substr(0, dash)));
  }
  return false;
}

bool parse_perf_line(std::string_view line, EventLine& event) noexcept {
  constexpr std::size_t kLongestHead = 96;
  const std::string_view text = unindented(line);
  const std::string_view front = text.substr(0, kLongestHead);
  for (std::size_t at = front.find(" ["); at < front.size(); at = front.find(" [", at + 1)) {
    Scanner in(text.substr(at + 2));
    std::uint64_t cpu = 0;
    if (!in.number(cpu, model::kMaxCpus - 1) || !in.take(']') || in.blanks() == 0 ||
        !take_time_and_colon(in, event.stamp) || event.stamp.form != Stamp::Form::seconds) {
      continue;
    }
    const std::string_view head = trim(text.substr(0, at));
    const std::size_t ids = head.find_last_of(" \t") + 1;  // "TID" or "PID/TID"
    const std::string_view id = head.substr(std::max(ids, head.rfind('/') + 1));
    // A task that is exiting has no id any more.
    const std::optional<std::uint64_t> task = id == "-1" ? 0 : parse_unsigned(id);
    if (!task || *task > UINT32_MAX || text.starts_with('#')) return false;
    const std::string_view name = without_label(trim(head.substr(0, ids)), kTaskColumns);
    event.task = {name.empty() || id == "-1" ? "<...>" : name, static_cast<std::uint32_t>(*task)};
    event.cpu = static_cast<std::uint32_t>(cpu);
    in.blanks();
    if (std::uint64_t period = 0; in.number(period)) in.blanks();
    const bool is_event = !in.rest().starts_with("PERF_RECORD_");
    if (is_event && (in.name().empty() || !in.take(':') || !is_name_letter(in.peek())))
      return false;
    event.body = in.rest();
    return true;
  }
  return false;
}

std::optional<std::string_view> parse_perf_frame(std::string_view line) noexcept {
  Scanner in(line);
  if (in.blanks() == 0 || !parse_unsigned(in.word(), 16)) return std::nullopt;
  in.blanks();
  const std::string_view rest = in.rest();
  return rest.empty() ? unindented(line) : rest.substr(0, rest.rfind(" ("));
}

std::optional<LossLine> parse_loss_line(std::string_view line) noexcept {
  const std::size_t start = line.rfind("CPU:");
  if (start == std::string_view::npos) return std::nullopt;
  Scanner in(line.substr(start + 4));
  std::uint64_t cpu = 0;
  std::uint64_t count = 0;
  if (!in.number(cpu, model::kMaxCpus - 1)) return std::nullopt;
  in.blanks();
  if (!in.take('[')) return std::nullopt;
  const bool is_from_kernel = in.take("LOST ");
  in.number(count);
  in.blanks();
  if (in.rest() != (is_from_kernel ? "EVENTS]" : "EVENTS DROPPED]")) return std::nullopt;
  return LossLine{static_cast<std::uint32_t>(cpu), count};
}

std::optional<BufferCounts> parse_buffer_counts(std::string_view line) noexcept {
  Scanner in(unindented(line));
  if (in.take("# latency: ")) {
    in.take_while([](char letter) { return letter != '#'; });
    in.take('#');
  } else if (!in.take("# entries-in-buffer/entries-written: ")) {
    return std::nullopt;
  }
  std::uint64_t kept = 0;
  std::uint64_t written = 0;
  if (!in.number(kept) || !in.take('/') || !in.number(written)) return std::nullopt;
  BufferCounts counts{written - std::min(kept, written)};
  if (const std::size_t cpus = line.find("#P:"); cpus != std::string_view::npos) {
    Scanner(line.substr(cpus + 3)).number(counts.cpus);
  }
  return counts;
}

bool has_timestamp(std::string_view line) noexcept {
  constexpr std::size_t kLeastDigits = 6;
  if (const std::size_t unit = line.find(" us ");
      unit != line.npos && unindented(line.substr(unit + 3)).starts_with('|')) {
    return true;
  }
  std::size_t digits = 0;
  for (const char letter : line) {
    if (letter == ':' && digits >= kLeastDigits) return true;
    digits = is_digit(letter) ? digits + 1 : 0;
  }
  return false;
}

bool says_nothing(std::string_view line) noexcept {
  line = unindented(line);
  if (line.starts_with("^C")) line = unindented(line.substr(2));
  return line.find_first_not_of("-=") == std::string_view::npos || line.starts_with('#') ||
         line.starts_with("```") || line.starts_with("cpus=") || line.starts_with("version = ") ||
         (line.starts_with("CPU ") && line.ends_with(" is empty")) || is_prompt(line);
}

}  // namespace shmtrace::ftrace
