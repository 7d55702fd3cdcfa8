// Requests that were slow for what they were, or for when they came.
#include <cmath>

#include "analysis/why/inquiry.hpp"

namespace shmtrace::analysis::why {
namespace {

constexpr double kLeastPlaceShare = 0.05;

/// `value(row)` over the rows of `set`.
template <class Get>
double weighted_median(const Table& table, const RowSet& set, Get value) {
  std::vector<std::pair<double, double>> values;
  double left = 0;
  for (std::size_t row = 0; row < set.size(); ++row) {
    if (set[row] == 0) continue;
    values.emplace_back(value(row), table.weights[row]);
    left += table.weights[row] / 2;
  }
  std::ranges::sort(values);
  for (const auto& [each, weight] : values) {
    if ((left -= weight) <= 0) return each;
  }
  return 0;
}

DelayList delays_among(const Table& table, DelayList list, const RowSet& rows) {
  std::erase_if(list, [&](std::uint32_t delay) { return rows[table.delays[delay].row] == 0; });
  return list;
}

bool uses(const Table& table, const Mark& mark, FieldKind kind) {
  return std::ranges::any_of(
      mark, [&](const Term& term) { return table.columns[term.column].key.kind == kind; });
}

Finding::Kind kind_of(const Table& table, const Mark& mark) {
  if (uses(table, mark, FieldKind::times)) return Finding::Kind::repeat;
  if (mark.size() == 1 && mark[0].column == Table::kLcore) return Finding::Kind::thread;
  if (mark.size() == 1 && mark[0].column == Table::kTsc) return Finding::Kind::period;
  return Finding::Kind::field;
}

/// The best condition, with a second where only the two together mark the delays.
Mark fit_mark(const Search& search, bool allows_time) {
  const auto allows = [&](std::size_t column) { return allows_time || column != Table::kTsc; };
  const std::optional<Term> first = search.best(allows);
  if (!first) return {};
  if (uses(search.view().table, {*first}, FieldKind::times)) return {*first};
  const Search inner = search.within(*first);
  const std::optional<Term> second =
      inner.best([&](std::size_t column) { return column != first->column && allows(column); });
  if (!second) return {*first};
  const Contrast within = inner.contrast(Mark{*second});
  const double ordinary = search.contrast(Mark{*first}).others.mean_ticks();
  if (!within.stands() ||
      within.others.mean_ticks() - ordinary > (within.marked.mean_ticks() - ordinary) / 5) {
    return {*first};
  }
  const Search outer = search.within(*second);
  const std::optional<Term> again = outer.best_of(first->column);
  if (again && outer.contrast(Mark{*again}).stands()) return {*again, *second};
  return {*second};
}

bool is_a_cause(const Search& search, const Mark& mark, const DelayList& open) {
  const PlaceView& view = search.view();
  const Table& table = view.table;
  if (mark.empty()) return false;
  const Split sides = search.split(mark);
  const Contrast contrast = search.contrast(sides);
  if (!contrast.stands()) return false;
  // A few start-up commands must not make all other I/O a finding.
  const Prevalence prevalence = table.prevalence_of(split_all(view, mark).marked);
  const double tail_part =
      static_cast<double>(table.tail_count) / static_cast<double>(table.plan.count);
  const double overall = prevalence.tail * tail_part + prevalence.rest * (1 - tail_part);
  if (overall > 0.5 || prevalence.tail < 1.5 * overall) return false;
  const bool uses_time = uses(table, mark, FieldKind::tsc);
  const DelayList marked = delays_among(table, open, sides.marked);
  if (table.share_of(marked) < table.share_of(open) * (uses_time ? 2.0 / 3 : 0.25)) return false;
  if (table.slots_of(marked) >= 10) return true;
  // A saturated thread peaks seldom, but is slow throughout.
  const auto ticks = [&](std::size_t row) { return view.ticks[row]; };
  return !uses_time && contrast.marked.rows >= 200 &&
         weighted_median(table, sides.marked, ticks) >=
             2 * weighted_median(table, sides.others, ticks);
}

void find_marks_in(Inquiry& inquiry, const PlaceView& view, std::size_t first_marked) {
  const Table& table = inquiry.table;
  Search search = inquiry.search(view);
  const auto take = [&](Suspect& suspect) {
    const RowSet marked = search.split(suspect.mark).marked;
    inquiry.take(delays_among(table, inquiry.open_delays(view.place), marked), suspect);
    search.leave_out(marked);
  };
  for (Suspect& known : std::span(inquiry.suspects).subspan(first_marked)) {
    if (search.contrast(known.mark).stands()) take(known);
  }
  for (int round = 0; round < 3; ++round) {
    const DelayList open = inquiry.open_delays(view.place);
    Mark mark = fit_mark(search, true);
    if (!is_a_cause(search, mark, open)) {
      if (!uses(table, mark, FieldKind::tsc)) return;
      mark = fit_mark(search, false);
      if (!is_a_cause(search, mark, open)) return;
    }
    take(inquiry.suspects.emplace_back(Suspect{kind_of(table, mark), mark}));
  }
}

}  // namespace

void find_burst(Inquiry& inquiry) {
  const Table& table = inquiry.table;
  const double usual = weighted_median(table, RowSet(table.rows.size(), 1),
                                       [&](std::size_t row) { return table.rows[row].arrivals; });
  const double least = std::ceil(std::max(2 * usual, usual + 6 * std::sqrt(usual + 1)));
  Suspect suspect{.kind = Finding::Kind::burst,
                  .usual_arrivals = static_cast<std::uint32_t>(usual),
                  .least_arrivals = static_cast<std::uint32_t>(least)};
  Split sides;
  for (const Row& row : table.rows) {
    sides.marked.push_back(row.arrivals >= least ? 1 : 0);
    sides.others.push_back(row.arrivals >= least ? 0 : 1);
  }
  for (const std::uint32_t place : inquiry.open_places(kLeastPlaceShare / 5)) {
    const PlaceView view(table, place);
    const DelayList open = inquiry.open_delays(place);
    const DelayList marked = delays_among(table, open, sides.marked);
    if (table.share_of(marked) >= table.share_of(open) / 2 &&
        inquiry.search(view).contrast(sides).stands()) {
      suspect.delays.insert(suspect.delays.end(), marked.begin(), marked.end());
    }
  }
  inquiry.accuse(std::move(suspect));
}

void find_marks(Inquiry& inquiry) {
  const std::size_t first_marked = inquiry.suspects.size();
  for (const std::uint32_t place : inquiry.open_places(kLeastPlaceShare)) {
    find_marks_in(inquiry, PlaceView(inquiry.table, place), first_marked);
  }
  std::erase_if(inquiry.suspects, [&](const Suspect& suspect) {
    if (inquiry.table.share_of(suspect.delays) >= Inquiry::kLeastShare) return false;
    for (const std::uint32_t delay : suspect.delays) inquiry.is_taken[delay] = false;
    return true;
  });
}

}  // namespace shmtrace::analysis::why
