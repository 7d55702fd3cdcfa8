#include "analysis/why/table.hpp"

#include <cmath>
#include <set>
#include <tuple>

namespace shmtrace::analysis::why {
namespace {

void sort_distinct(std::vector<std::uint64_t>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.shrink_to_fit();
}

std::uint32_t code_of(const Column& column, std::uint64_t value) {
  return static_cast<std::uint32_t>(std::ranges::lower_bound(column.values, value) -
                                    column.values.begin());
}

/// `get(row)` gives an optional value.
template <class Get>
Column make_column(FieldKey key, const std::vector<Row>& rows, Get get) {
  Column column{key};
  for (const Row& row : rows) {
    const std::optional<std::uint64_t> value = get(row);
    if (value && (column.values.empty() || column.values.back() != *value)) {
      column.values.push_back(*value);
    }
  }
  sort_distinct(column.values);
  if (column.values.size() < 2) return column;
  for (const Row& row : rows) {
    const std::optional<std::uint64_t> value = get(row);
    column.codes.push_back(value ? code_of(column, *value) : Column::kAbsent);
  }
  return column;
}

/// Whether its many values rise with the rows, which are in time order.
bool rises_with_time(const Column& column) {
  constexpr std::size_t kMany = 64;
  if (column.values.size() < kMany) return false;
  std::vector<std::uint32_t> codes = column.codes;
  std::erase(codes, Column::kAbsent);
  std::vector<std::uint32_t> sorted = codes;
  std::ranges::sort(sorted);
  double distance = 0;
  for (std::size_t at = 0; at < codes.size(); ++at) {
    distance += std::abs(static_cast<double>(codes[at]) - sorted[at]);
  }
  return distance < 0.02 * static_cast<double>(codes.size() * column.values.size());
}

}  // namespace

Table::Table(const core::Reader& trace, const Plan& of_type, Sample sample,
             std::optional<std::uint64_t> above_ns)
    : reader(trace), plan(of_type), tail_count(plan.tail_count) {
  if (above_ns) {
    tail_count =
        std::min<std::uint64_t>(tail_count, std::ranges::count_if(sample.rows, [&](const Row& row) {
                                  return reader.scale().ns(row.ticks) > *above_ns;
                                }));
  }
  threshold = sample.choose_tail(tail_count);
  rows = std::move(sample.rows);
  texts = std::move(sample.texts);
  std::erase_if(
      rows, [](const Row& row) { return !row.is_tail && !row.is_sampled && row.delays.empty(); });
  std::ranges::sort(rows, {},
                    [](const Row& row) { return std::tuple(row.begin_tsc, row.hash, row.ticks); });
  weigh();
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    for (const Delay& delay : std::exchange(rows[row].delays, {})) {
      delays.emplace_back(delay).row = row;
    }
  }
  std::ranges::sort(delays, {}, [](const Delay& delay) {
    return std::tuple(delay.span.end, delay.span.start, delay.row, delay.place);
  });
  add_lcores();
  columns.push_back(make_column({FieldKind::tsc}, rows,
                                [](const Row& row) { return std::optional(row.begin_tsc); }));
  columns[kTsc].has_ranges = true;
  if (!delays.empty()) add_fields();
}

void Table::weigh() {
  const auto is_certain = [](const Row& row) { return row.is_tail || !row.delays.empty(); };
  const auto certain = static_cast<double>(std::ranges::count_if(rows, is_certain));
  const double others = (static_cast<double>(plan.count) - certain) /
                        std::max(static_cast<double>(rows.size()) - certain, 1.0);
  place_shares.resize(plan.typical.size());
  for (const Row& row : rows) {
    weights.push_back(is_certain(row) ? 1 : others);
    if (!row.is_tail) continue;
    mean_tail_ticks += static_cast<double>(row.ticks) / static_cast<double>(tail_count);
    for (const Row::Spent& spent : row.spent) {
      const double excess =
          std::max(spent.ticks - static_cast<double>(plan.typical[spent.place]), 0.0);
      place_shares[spent.place] += excess;
      tail_excess += excess;
    }
  }
  for (double& share : place_shares) share /= std::max(tail_excess, 1.0);
}

void Table::add_lcores() {
  Column& lcores = columns.emplace_back();
  const auto value = [](const model::Stream& each) {
    return std::uint64_t{each.process} << 32 | each.lcore;
  };
  for (const model::Stream& each : reader.streams()) lcores.values.push_back(value(each));
  sort_distinct(lcores.values);
  for (const model::Stream& each : reader.streams()) {
    lcore_codes.push_back(code_of(lcores, value(each)));
  }
}

void Table::add_fields() {
  std::map<FieldKey, std::size_t> counts;
  for (const Row& row : rows) {
    for (const Value& value : row.values) counts[value.key] += row.is_tail ? 1 : 0;
  }
  std::vector<std::pair<FieldKey, std::size_t>> keys(counts.begin(), counts.end());
  std::ranges::stable_sort(keys, std::greater(), [](const auto& each) { return each.second; });
  for (const auto& each : keys) {
    const FieldKey key = each.first;
    if (texts.has_too_many(key)) continue;
    if (columns.size() == kMostFields) {
      ++fields_left_out;
      continue;
    }
    Column column = make_column(key, rows, [&](const Row& row) -> std::optional<std::uint64_t> {
      for (const Value& value : row.values) {
        if (value.key == key) return value.bits;
      }
      return key.kind == FieldKind::times ? std::optional<std::uint64_t>(1) : std::nullopt;
    });
    if (column.codes.empty()) continue;
    column.has_ranges = has_ranges(reader.schema(), key);
    column.is_counter = key.kind == FieldKind::argument && rises_with_time(column);
    columns.push_back(std::move(column));
  }
  std::ranges::sort(columns.begin() + kTsc + 1, columns.end(), {}, &Column::key);
  for (Row& row : rows) row.values = std::vector<Value>();
}

double Table::share_of(const DelayList& list) const noexcept {
  double share = 0;
  for (const std::uint32_t delay : list) share += share_of(delays[delay]);
  return share;
}

std::size_t Table::slots_of(const DelayList& list) const {
  const auto width = static_cast<std::uint64_t>(std::min(2 * mean_tail_ticks, 1e18)) + 1;
  std::set<std::uint64_t> slots;
  for (const std::uint32_t delay : list) {
    slots.insert((rows[delays[delay].row].begin_tsc - rows[0].begin_tsc) / width);
  }
  return slots.size();
}

Prevalence Table::prevalence_of(const RowSet& set) const {
  Prevalence sum;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (set[row] != 0) (rows[row].is_tail ? sum.tail : sum.rest) += weights[row];
  }
  return {sum.tail / static_cast<double>(tail_count),
          std::min(sum.rest / static_cast<double>(plan.count - tail_count), 1.0)};
}

RowSet Table::rows_of(const DelayList& list) const {
  RowSet set(rows.size());
  for (const std::uint32_t delay : list) set[delays[delay].row] = 1;
  return set;
}

PlaceView::PlaceView(const Table& whole, std::uint32_t number)
    : table(whole), place(number), ticks(whole.rows.size()), lcores(whole.columns[Table::kLcore]) {
  lcores.codes.assign(ticks.size(), Column::kAbsent);
  for (std::size_t row = 0; row < ticks.size(); ++row) {
    for (const Row::Spent& spent : table.rows[row].spent) {
      if (spent.place != place) continue;
      ticks[row] = spent.ticks;
      lcores.codes[row] = table.lcore_codes[spent.thread];
    }
  }
}

}  // namespace shmtrace::analysis::why
