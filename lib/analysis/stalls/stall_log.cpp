#include "analysis/stalls/stall_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/stalls/cells.hpp"
#include "base/error.hpp"
#include "base/line_reader.hpp"
#include "base/strings.hpp"
#include "model/cpu_map.hpp"

namespace shmtrace::analysis {
namespace {

using Cells = std::vector<std::string>;

enum Meaning : std::uint8_t { kCpu, kTid, kStart, kEnd, kDuration };
/// By Meaning, each with the surest first.
constexpr std::array<std::string_view, 5> kColumnNames = {
    "cpu core lcore processor", "tid pid lwp thread task", "start begin from started since",
    "end stop to until finish ended", "duration length dur len delta elapsed latency gap"};

struct Column {
  std::size_t place = SIZE_MAX;
  std::size_t rank = SIZE_MAX;
  unsigned power = 0;  ///< Its unit is 10 to this power nanoseconds.

  [[nodiscard]] bool exists() const noexcept { return place != SIZE_MAX; }
};
using Columns = std::array<Column, 5>;

std::string_view name_of(Meaning meaning) {
  return kColumnNames[meaning].substr(0, kColumnNames[meaning].find(' '));
}

/// "start_ns", "End (ticks)" and "gapStart" each have two words.
Cells words_of(std::string_view heading) {
  std::string text;
  for (const char letter : heading) {
    const bool is_capital = letter >= 'A' && letter <= 'Z';
    if (is_capital && !text.empty() && text.back() >= 'a') text += ' ';
    text += std::string_view("_-.()[]/#:").find(letter) != std::string_view::npos ? ' ' : letter;
  }
  text = lowercase(text);
  Cells words;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

unsigned power_of(const Cells& words) {
  const auto has = [&](std::initializer_list<std::string_view> units) {
    return std::find_first_of(words.begin(), words.end(), units.begin(), units.end()) !=
           words.end();
  };
  if (has({"us", "usec", "usecs", "µs", "μs", "microseconds"})) return 3;
  if (has({"ms", "msec", "msecs", "milliseconds"})) return 6;
  return has({"s", "sec", "secs", "seconds"}) ? 9 : 0;
}

/// Returns whether the heading means anything.
bool place_column(std::string_view heading, std::size_t place, Columns& columns) {
  Cells words = words_of(heading);
  const std::array<std::string_view, 6> fillers = {"gap", "stall", "time", "ts", "t", "tsc"};
  if (words.size() > 1 && std::ranges::count(fillers, words[0]) != 0 &&
      std::ranges::any_of(kColumnNames, [&](std::string_view names) {
        return std::ranges::count(split(names, ' '), words[1]) != 0;
      })) {
    words.erase(words.begin());
  }
  if (words.empty() || words.back() == "name") return false;
  for (std::size_t meaning = 0; meaning < columns.size(); ++meaning) {
    const std::vector<std::string_view> names = split(kColumnNames[meaning], ' ');
    const auto rank = static_cast<std::size_t>(std::ranges::find(names, words[0]) - names.begin());
    if (rank == names.size()) continue;
    if (rank < columns[meaning].rank)
      columns[meaning] = {place, rank, meaning >= kStart ? power_of(words) : 0};
    return true;
  }
  return false;
}

/// A spreadsheet's errors, such as #N/A and #VALUE!, begin a bad row and not a comment.
bool starts_comment(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of("\t;,| "));
  const bool is_error =
      word == "#N/A" || (word.size() > 2 && (word.ends_with('!') || word.ends_with('?')));
  return (line.starts_with('#') || line.starts_with("\"#")) && !is_error;
}

bool looks_like_number(std::string_view cell) {
  return !cell.empty() && ((cell[0] >= '0' && cell[0] <= '9') || cell.starts_with("\xef\xbc"));
}

class Parser {
 public:
  explicit Parser(const std::string& path) : log_{path} {}

  /// A quoted note may hold line ends, so a row of the table waits for its closing quote.
  void take_line(std::string_view line) {
    constexpr std::size_t kMostLinesOfRow = 64;
    ++line_number_;
    if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    unfinished_.emplace_back(line);
    const bool goes_on = unfinished_.size() > 1;
    const bool is_odd = std::ranges::count(line, '"') % 2 != 0;
    const bool opens =
        line.starts_with('"') || line.find(std::string{separator_, '"'}) != line.npos;
    if (goes_on ? !is_odd : is_odd && opens && width_ != 0 && !starts_comment(line)) {
      if (unfinished_.size() > kMostLinesOfRow) take_unfinished();
      return;
    }
    take(join(unfinished_, "\n"), line_number_ + 1 - unfinished_.size());
    unfinished_.clear();
  }

  StallLog finish(model::Problems& problems) {
    take_unfinished();
    if (log_.stalls.empty() && (bad_rows_ != 0 || width_ == 0)) {
      throw Error(fmt::format(
          "{} holds no gaps{}; give rows of cpu, tid, start and end, with the times as whole ticks "
          "or nanoseconds, or with their unit in the header, as in start_us",
          log_.path, bad_rows_ != 0 ? ": " + first_trouble_ : ""));
    }
    if (bad_rows_ != 0) {
      problems.damage(fmt::format("{}: skipped {} of its rows; the first is {}", log_.path,
                                  bad_rows_, first_trouble_));
    }
    return std::move(log_);
  }

 private:
  /// The quote was never closed, so each line is a row after all.
  void take_unfinished() {
    std::uint64_t number = line_number_ - unfinished_.size();
    for (const std::string& line : std::exchange(unfinished_, {})) take(line, ++number);
  }

  void take(std::string_view line, std::uint64_t number) {
    const bool is_comment = starts_comment(trim(line));
    if (is_comment && trim(line).starts_with('#')) line = trim(trim(line).substr(1));
    if (trim(line).empty()) return;
    // Tabs in front of a row with another separator are its indentation.
    const char separator = separator_of(trim(line), separator_);
    Cells cells = cells_of(separator == '\t' ? line : trim(line), separator);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (take_header(cells, separator, is_comment) || is_comment) return;
    // A title or a prompt may hold numbers. Once the table has begun, none starts with one.
    const bool is_in_table = width_ != 0 || !log_.stalls.empty();
    const auto first = std::ranges::find_if_not(cells, &std::string::empty);
    if (std::ranges::count_if(cells, looks_like_number) < 3 &&
        (!is_in_table || first == cells.end() || !RowNumbers({}).whole(*first))) {
      if (!is_in_table && first != cells.end()) above_ = {{first, cells.end()}, separator, number};
      return;
    }
    if (!is_in_table)
      refuse_unknown_header(static_cast<std::size_t>(cells.end() - first), separator);
    const std::string trouble = take_row(cells);
    if (trouble.empty() || bad_rows_++ != 0) return;
    constexpr std::size_t kQuotedBytes = 100;
    first_trouble_ =
        fmt::format("line {} ({}): {}", number, in_quotes(line.substr(0, kQuotedBytes)), trouble);
  }

  bool take_header(const Cells& cells, char separator, bool is_comment) {
    if (std::ranges::count_if(cells, looks_like_number) >= 3) return false;
    Columns found;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      // Otherwise it is prose about the columns.
      if (!place_column(cells[i], i, found) && is_comment) return false;
    }
    if (!found[kCpu].exists() || !found[kStart].exists()) return false;
    if (!found[kEnd].exists() && !found[kDuration].exists()) return false;
    if (found[kEnd].exists()) found[kDuration] = {};
    columns_ = found;
    width_ = cells.size();
    separator_ = separator;
    return true;
  }

  /// To take its columns in the usual order would be a guess.
  void refuse_unknown_header(std::size_t width, char separator) const {
    const Cells& cells = above_.cells;
    if (cells.size() != width || above_.separator != separator ||
        std::ranges::any_of(cells, looks_like_number)) {
      return;
    }
    Columns found;
    for (std::size_t i = 0; i < cells.size(); ++i) place_column(cells[i], i, found);
    if (separator == ' ' && std::ranges::count_if(found, &Column::exists) < 2) return;
    Cells missing;
    for (const Meaning meaning : {kCpu, kStart, kEnd}) {
      if (!found[meaning].exists()) missing.emplace_back(name_of(meaning));
    }
    throw Error(fmt::format(
        "{}: the header in line {} ({}) does not say which column is {}; name them cpu, tid, start "
        "and end",
        log_.path, above_.line_number, in_quotes(join(cells, ", ")), join(missing, " or ")));
  }

  /// Returns what is wrong with it, if anything.
  std::string take_row(Cells& cells) {
    // A row may be indented further than its header, or have the number that R gives each.
    const std::size_t width = width_ != 0 ? width_ : 4;
    while (cells.size() > width && cells[0].empty()) cells.erase(cells.begin());
    ++rows_;
    if (width_ != 0 && cells.size() == width + 1 && parse_unsigned(cells[0]) == rows_ &&
        looks_like_number(cells.back()) && rows_numbered_ + 1 == rows_) {
      ++rows_numbered_;
      cells.erase(cells.begin());
    }
    if (width_ != 0 && cells.size() > width && looks_like_number(cells[width]))
      return "it has more numbers than the header has names";
    const RowNumbers numbers(cells);
    std::array<std::uint64_t, 5> values{};
    for (const Meaning meaning : {kCpu, kTid, kStart, kEnd, kDuration}) {
      const Column& column = columns_[meaning];
      if (!column.exists()) continue;
      const std::string_view cell =
          column.place < cells.size() ? cells[column.place] : std::string_view();
      if (meaning == kTid && (cell.empty() || cell == "-")) continue;
      if (cell.empty()) return fmt::format("it has no {}", name_of(meaning));
      const std::optional<std::uint64_t> value = numbers.whole(cell, column.power);
      constexpr std::size_t kRankOfThread = 3;  // Such a column may hold names.
      if (!value && meaning == kTid && column.rank >= kRankOfThread) continue;
      if (!value) return fmt::format("its {} is not a plain whole number", name_of(meaning));
      values[meaning] = *value;
    }
    auto [cpu, tid, start, end, duration] = values;
    if (columns_[kDuration].exists()) end = start + duration;
    if (cpu >= model::kMaxCpus) return "its cpu is too large";
    if (tid > INT32_MAX) return "its tid is too large";
    if (end < start) return "it ends before it starts";
    if (log_.stalls.size() == kMostGaps) {
      throw Error(fmt::format("{} has more than {} gaps; split it, or keep only the long ones",
                              log_.path, kMostGaps));
    }
    log_.stalls.push_back(
        {static_cast<std::uint32_t>(cpu), static_cast<std::uint32_t>(tid), start, end});
    log_.has_units |=
        columns_[kStart].power + columns_[kEnd].power + columns_[kDuration].power != 0;
    return "";
  }

  StallLog log_;
  Columns columns_ = {{{0, 0}, {1, 0}, {2, 0}, {3, 0}, {}}};
  std::size_t width_ = 0;  ///< Of the header, or 0 without one.
  char separator_ = '\t';
  struct {
    Cells cells;
    char separator = 0;
    std::uint64_t line_number = 0;
  } above_;  ///< The last line before the table.
  Cells unfinished_;
  std::uint64_t line_number_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t rows_numbered_ = 0;
  std::uint64_t bad_rows_ = 0;
  std::string first_trouble_;
};

}  // namespace

StallLog read_stall_log(const File& file, model::Problems& problems) {
  Parser parser(file.name());
  for (LineReader lines(file); const auto line = lines.next();) {
    for (const std::string_view row : split(*line, '\r'))
      parser.take_line(row);  // Ends may be mixed.
  }
  return parser.finish(problems);
}

}  // namespace shmtrace::analysis
