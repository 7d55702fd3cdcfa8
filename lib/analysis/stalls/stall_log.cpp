#include "analysis/stalls/stall_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/line_reader.hpp"
#include "base/strings.hpp"
#include "model/cpu_map.hpp"

namespace shmtrace::analysis {
namespace {

constexpr std::size_t kNoColumn = SIZE_MAX;
constexpr std::array<std::string_view, 4> kColumns = {"cpu", "tid", "start", "end"};
constexpr std::size_t kTid = 1;

/// Tabs come first, so that "1,234" between them stays one cell, and is refused.
std::vector<std::string_view> cells_of(std::string_view line) {
  constexpr std::string_view kSeparators = "\t;,| ";
  line = trim(line);
  const char separator = *std::find_if(kSeparators.begin(), kSeparators.end() - 1,
                                       [&](char each) { return line.find(each) != line.npos; });
  std::vector<std::string_view> cells = split(line, separator);
  if (separator == ' ') std::erase(cells, "");
  for (std::string_view& cell : cells) {
    cell = trim(cell);
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = trim(cell.substr(1, cell.size() - 2));
    }
  }
  // Indentation with tabs is gone by now, and a spreadsheet's empty margin is like it.
  cells.erase(cells.begin(), std::ranges::find_if_not(cells, &std::string_view::empty));
  return cells;
}

/// A spreadsheet's errors, such as #N/A and #VALUE!, begin a bad row and not a comment.
bool starts_comment(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of("\t;,| "));
  const bool is_error =
      word == "#N/A" || (word.size() > 2 && (word.ends_with('!') || word.ends_with('?')));
  return (line.starts_with('#') || line.starts_with("\"#")) && !is_error;
}

class Parser {
 public:
  explicit Parser(const std::string& path) : log_{path} {}

  void take(std::string_view line) {
    ++line_number_;
    if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    const bool has_margin = line.find_first_of("\t;,") == 0;
    line = trim(line);
    const bool is_comment = starts_comment(line);
    std::vector<std::string_view> cells = cells_of(line.substr(line.starts_with('#') ? 1 : 0));
    if (take_header(cells, is_comment)) {
      may_number_rows_ = has_margin;
      return;
    }
    if (is_comment) return;
    const auto numbers = std::ranges::count_if(cells, [](std::string_view cell) {
      return !cell.empty() && cell[0] >= '0' && cell[0] <= '9';
    });
    // A title or a prompt may hold numbers. Once the table has begun, none starts with one.
    const bool is_in_table = has_header_ || !log_.stalls.empty();
    if (numbers < 3 && (!is_in_table || cells.empty() || !parse_unsigned(cells[0]))) return;
    if (may_number_rows_ && cells.size() == width_ + 1) cells.erase(cells.begin());
    // A row whose first cells are empty has lost them with its indentation.
    const std::size_t first_column = std::ranges::min(columns_);
    if (cells.size() < width_) {
      cells.insert(cells.begin(), std::min(width_ - cells.size(), first_column), "");
    }
    const std::string trouble = take_row(cells);
    if (!trouble.empty() && bad_rows_++ == 0) {
      constexpr std::size_t kQuotedBytes = 100;
      first_trouble_ = fmt::format("line {} ({}): {}", line_number_,
                                   in_quotes(line.substr(0, kQuotedBytes)), trouble);
    }
  }

  StallLog finish(model::Problems& problems) {
    if (log_.stalls.empty() && (bad_rows_ != 0 || !has_header_)) {
      throw Error(fmt::format(
          "{} holds no gaps{}; give rows of cpu, tid, start and end, separated by tabs, with the "
          "times as whole ticks or nanoseconds",
          log_.path, bad_rows_ != 0 ? ": " + first_trouble_ : ""));
    }
    if (bad_rows_ != 0) {
      problems.damage(fmt::format("{}: skipped {} of its rows; the first is {}", log_.path,
                                  bad_rows_, first_trouble_));
    }
    return std::move(log_);
  }

 private:
  bool take_header(const std::vector<std::string_view>& cells, bool is_comment) {
    std::array<std::size_t, 4> found = {kNoColumn, kNoColumn, kNoColumn, kNoColumn};
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string whole = lowercase(cells[i]);
      std::string_view name = whole;
      if (name.starts_with("gap_")) name.remove_prefix(4);
      name = name.substr(0, name.find_first_of("_ ("));  // "start_ns", "End (ticks)"
      const auto column = std::ranges::find(kColumns, name == "pid" ? "tid" : name);
      if (column != kColumns.end()) {
        std::size_t& place = found[column - kColumns.begin()];
        if (place == kNoColumn || name == "tid") place = i;
      } else if (is_comment) {
        return false;  // It is prose about the columns.
      }
    }
    if (std::ranges::count(found, kNoColumn) > (found[kTid] == kNoColumn ? 1 : 0)) return false;
    columns_ = found;
    width_ = cells.size();
    return has_header_ = true;
  }

  /// Returns what is wrong with it, if anything.
  std::string take_row(const std::vector<std::string_view>& cells) {
    std::array<std::uint64_t, 4> values{};
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (columns_[i] == kNoColumn) continue;
      if (columns_[i] >= cells.size()) return fmt::format("it has no {}", kColumns[i]);
      const std::string_view cell = cells[columns_[i]];
      if (i == kTid && (cell.empty() || cell == "-")) continue;
      const auto value = parse_unsigned(cell);
      if (!value) return fmt::format("its {} is not a plain whole number", kColumns[i]);
      if (i == kTid && *value > INT32_MAX) return "its tid is too large";
      values[i] = *value;
    }
    const auto [cpu, tid, start, end] = values;
    if (cpu >= model::kMaxCpus) return "its cpu is too large";
    if (end < start) return "it ends before it starts";
    if (log_.stalls.size() == kMostGaps) {
      throw Error(fmt::format("{} has more than {} gaps; split it, or keep only the long ones",
                              log_.path, kMostGaps));
    }
    log_.stalls.push_back(
        {static_cast<std::uint32_t>(cpu), static_cast<std::uint32_t>(tid), start, end});
    return "";
  }

  StallLog log_;
  std::array<std::size_t, 4> columns_ = {0, 1, 2, 3};  ///< Where each of kColumns is.
  std::size_t width_ = 0;                              ///< Of the header.
  bool may_number_rows_ = false;  ///< In a first column that has no name, as pandas does.
  bool has_header_ = false;
  std::uint64_t line_number_ = 0;
  std::uint64_t bad_rows_ = 0;
  std::string first_trouble_;
};

}  // namespace

StallLog read_stall_log(const File& file, model::Problems& problems) {
  Parser parser(file.name());
  for (LineReader lines(file); const auto line = lines.next();) {
    for (const std::string_view row : split(*line, '\r')) parser.take(row);  // Ends may be mixed.
  }
  return parser.finish(problems);
}

}  // namespace shmtrace::analysis
