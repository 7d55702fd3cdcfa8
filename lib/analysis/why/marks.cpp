#include "analysis/why/marks.hpp"

#include <cmath>
#include <numeric>

namespace shmtrace::analysis::why {
namespace {

constexpr double kLeastEvidence = 50;

double x_log_x(double x) noexcept { return x > 0 ? x * std::log(x) : 0; }

/// Running sums over a column's codes: entry `code` covers those before it.
struct CodeSums {
  std::vector<double> rows;
  std::vector<double> delayed;

  [[nodiscard]] double evidence(std::uint32_t low, std::uint32_t high) const noexcept {
    const Contrast::Side in{rows[high + 1] - rows[low], delayed[high + 1] - delayed[low]};
    return Contrast{in, {rows.back() - in.rows, delayed.back() - in.delayed}}.evidence();
  }

  [[nodiscard]] std::vector<std::uint32_t> quantiles_of_delayed() const {
    constexpr int kSteps = 64;
    std::vector<std::uint32_t> codes;
    for (int step = 0; step <= kSteps; ++step) {
      const double rank = 1 + std::floor((delayed.back() - 1) * step / kSteps);
      const auto code =
          static_cast<std::uint32_t>(std::ranges::lower_bound(delayed, rank) - delayed.begin() - 1);
      if (codes.empty() || codes.back() != code) codes.push_back(code);
    }
    return codes;
  }

  /// The codes of delayed rows from the quantile before `code` to the one after it.
  template <class Use>
  void for_each_near(const std::vector<std::uint32_t>& quantiles, std::uint32_t code,
                     Use use) const {
    const auto [same, after] = std::equal_range(quantiles.begin(), quantiles.end(), code);
    const std::uint32_t last = after != quantiles.end() ? *after : code;
    for (std::uint32_t each = same != quantiles.begin() ? same[-1] : code; each <= last; ++each) {
      if (delayed[each + 1] > delayed[each]) use(each);
    }
  }

  /// With each end open beyond which lie few rows.
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> opened(std::uint32_t low,
                                                               std::uint32_t high) const noexcept {
    const double few = (rows[high + 1] - rows[low]) / 10;
    return {rows[low] < few ? 0 : low, rows.back() - rows[high + 1] < few
                                           ? static_cast<std::uint32_t>(rows.size() - 2)
                                           : high};
  }
};

}  // namespace

double Contrast::evidence() const noexcept {
  if (others.rows < 0.5 || marked.rate() <= others.rate()) return 0;
  const auto fit = [](double rows, double delayed) {
    return x_log_x(delayed) + x_log_x(rows - delayed) - x_log_x(rows);
  };
  return 2 * (fit(marked.rows, marked.delayed) + fit(others.rows, others.delayed) -
              fit(marked.rows + others.rows, marked.delayed + others.delayed));
}

bool Contrast::stands() const noexcept {
  return evidence() >= kLeastEvidence && marked.rate() >= 5 * others.rate() &&
         marked.mean_ticks() >= 2 * others.mean_ticks();
}

bool Contrast::is_notable() const noexcept {
  return evidence() >= kLeastEvidence && marked.rate() >= 2 * others.rate();
}

// Retries drag their own fields along, and many fields echo the time.
double Search::preference_for(FieldKey key) const {
  if (key.kind == FieldKind::times) return 1.25;
  if (key.kind == FieldKind::tsc) return 1.1;
  if (key.kind == FieldKind::lcore) return 1;
  const auto& tracepoints = view_.table.reader.schema().tracepoints();
  const PlaceKey place = view_.table.plan.places.keys()[view_.place];
  const std::uint32_t type =
      key.kind == FieldKind::argument ? tracepoints[key.source].type : key.source;
  return type == tracepoints[place.to].type && key.parent_type == place.parent_type ? 1.01 : 1;
}

std::optional<Term> Search::best_of(std::size_t index) const {
  const Column& column = view_.column(index);
  const auto codes = static_cast<std::uint32_t>(column.values.size());
  CodeSums sums{std::vector<double>(codes + 1), std::vector<double>(codes + 1)};
  for (std::size_t row = 0; row < column.codes.size(); ++row) {
    if (among_[row] == 0 || column.codes[row] == Column::kAbsent) continue;
    sums.rows[column.codes[row] + 1] += view_.table.weights[row];
    sums.delayed[column.codes[row] + 1] += delayed_[row];
  }
  std::partial_sum(sums.rows.begin(), sums.rows.end(), sums.rows.begin());
  std::partial_sum(sums.delayed.begin(), sums.delayed.end(), sums.delayed.begin());
  if (sums.delayed.back() == 0) return std::nullopt;

  Term best{index};
  const auto offer = [&](std::uint32_t low, std::uint32_t high, bool is_range) {
    const double score = sums.evidence(low, high);
    if (score > best.score * (1 + 1e-9)) best = {index, low, high, is_range, score};
  };
  const FieldKind kind = column.key.kind;
  for (std::uint32_t code = 0; code < codes && kind > FieldKind::tsc; ++code) {
    if (sums.delayed[code + 1] > sums.delayed[code]) offer(code, code, false);
  }
  const std::vector<std::uint32_t> ends =
      column.has_ranges ? sums.quantiles_of_delayed() : std::vector<std::uint32_t>();
  const auto offer_range = [&](std::uint32_t low, std::uint32_t high) {
    const double least = kind == FieldKind::tsc ? 20 * view_.table.mean_tail_ticks : 0;
    if (low < high && static_cast<double>(column.values[high] - column.values[low]) >= least)
      offer(low, high, true);
  };
  for (auto low = ends.begin(); low != ends.end(); ++low) {
    if (kind == FieldKind::times && *low != 0) offer(*low, codes - 1, true);
    for (auto high = low + 1; high != ends.end() && kind != FieldKind::times; ++high) {
      offer_range(*low, *high);
    }
  }
  if (best.score == 0) return std::nullopt;
  if (best.is_range && kind != FieldKind::times) {
    // Among many delays of other causes, a range's true ends lie far from any quantile.
    for (int round = 0; round < 2; ++round) {
      sums.for_each_near(ends, best.low, [&](std::uint32_t low) { offer_range(low, best.high); });
      sums.for_each_near(ends, best.high, [&](std::uint32_t high) { offer_range(best.low, high); });
    }
    std::tie(best.low, best.high) = sums.opened(best.low, best.high);
    if (best.low == 0 && best.high == codes - 1) return std::nullopt;
  }
  best.score *= preference_for(column.key);
  return best;
}

std::optional<Term> Search::best(const std::function<bool(std::size_t)>& allows) const {
  std::optional<Term> found;
  for (std::size_t index = 0; index < view_.table.columns.size(); ++index) {
    if (view_.column(index).is_counter || !allows(index)) continue;
    const std::optional<Term> term = best_of(index);
    if (term && (!found || term->score > found->score * (1 + 1e-9))) found = term;
  }
  return found;
}

Split Search::split(const Mark& mark) const {
  Split sides{among_, among_};
  for (const Term& term : mark) {
    const std::vector<std::uint32_t>& codes = view_.column(term.column).codes;
    for (std::size_t row = 0; row < codes.size(); ++row) {
      if (codes[row] < term.low || codes[row] > term.high) sides.marked[row] = 0;
      if (codes[row] == Column::kAbsent) sides.others[row] = 0;
    }
  }
  for (std::size_t row = 0; row < among_.size(); ++row) {
    if (sides.marked[row] != 0) sides.others[row] = 0;
  }
  return sides;
}

Contrast Search::contrast(const Split& split) const {
  Contrast sums;
  for (std::size_t row = 0; row < among_.size(); ++row) {
    if (among_[row] == 0 || (split.marked[row] == 0 && split.others[row] == 0)) continue;
    Contrast::Side& side = split.marked[row] != 0 ? sums.marked : sums.others;
    const double weight = view_.table.weights[row];
    side.rows += weight;
    side.delayed += delayed_[row];
    side.ticks += weight * view_.ticks[row];
  }
  return sums;
}

void Search::leave_out(const RowSet& rows) {
  for (std::size_t row = 0; row < among_.size(); ++row) {
    if (rows[row] != 0) among_[row] = 0;
  }
}

bool meets(const PlaceView& view, const Mark& mark, std::size_t row) {
  return std::ranges::all_of(mark, [&](const Term& term) {
    const std::uint32_t code = view.column(term.column).codes[row];
    return code >= term.low && code <= term.high;
  });
}

Split split_all(const PlaceView& view, const Mark& mark) {
  return Search(view, RowSet(view.ticks.size(), 1), {}).split(mark);
}

}  // namespace shmtrace::analysis::why
