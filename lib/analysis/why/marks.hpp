// Finds the condition that best tells delayed rows from the others.
#pragma once

#include <functional>
#include <optional>

#include "analysis/why/table.hpp"

namespace shmtrace::analysis::why {

/// The rows whose code in a column is from `low` to `high`.
struct Term {
  std::size_t column = 0;
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  bool is_range = false;  ///< Its ends are open where they are those of the column.
  double score = 0;
};
/// All of its terms hold.
using Mark = std::vector<Term>;

/// Rows that have a mark, and rows that could have had it. The rest are in neither.
struct Split {
  RowSet marked;
  RowSet others;
};

/// Weighted sums over the two sides of a Split.
struct Contrast {
  struct Side {
    double rows = 0;
    double delayed = 0;
    double ticks = 0;

    [[nodiscard]] double rate() const noexcept { return rows > 0 ? delayed / rows : 0; }
    [[nodiscard]] double mean_ticks() const noexcept { return rows > 0 ? ticks / rows : 0; }
  };
  Side marked;
  Side others;

  /// The G statistic of marked × delayed, or 0 if the marked rows are delayed less often.
  [[nodiscard]] double evidence() const noexcept;
  /// Rows that are always a little slower fill any tail, and do not pass this.
  [[nodiscard]] bool stands() const noexcept;
  [[nodiscard]] bool is_notable() const noexcept;
};

/// One question: among some rows, what marks those that are delayed in a place?
class Search {
 public:
  Search(const PlaceView& view, RowSet among, RowSet delayed)
      : view_(view), among_(std::move(among)), delayed_(std::move(delayed)) {}

  [[nodiscard]] std::optional<Term> best_of(std::size_t column) const;
  /// Over the columns that `allows(column)`, but for counters.
  [[nodiscard]] std::optional<Term> best(const std::function<bool(std::size_t)>& allows) const;

  [[nodiscard]] Split split(const Mark& mark) const;
  [[nodiscard]] Contrast contrast(const Split& split) const;
  [[nodiscard]] Contrast contrast(const Mark& mark) const { return contrast(split(mark)); }
  /// The same question among the rows that meet `term`.
  [[nodiscard]] Search within(const Term& term) const {
    return {view_, split({term}).marked, delayed_};
  }
  /// Takes these rows out of the question.
  void leave_out(const RowSet& rows);

  [[nodiscard]] const PlaceView& view() const noexcept { return view_; }
  [[nodiscard]] const RowSet& among() const noexcept { return among_; }

 private:
  [[nodiscard]] double preference_for(FieldKey key) const;

  const PlaceView& view_;
  RowSet among_;
  RowSet delayed_;
};

[[nodiscard]] bool meets(const PlaceView& view, const Mark& mark, std::size_t row);
/// Over all rows.
[[nodiscard]] Split split_all(const PlaceView& view, const Mark& mark);

}  // namespace shmtrace::analysis::why
