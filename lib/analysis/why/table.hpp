// The sample of one type of request, arranged for the search: rows, their delays, and columns.
#pragma once

#include "analysis/why/sampler.hpp"

namespace shmtrace::analysis::why {

/// By row. Not vector<bool>, since the search reads little else.
using RowSet = std::vector<std::uint8_t>;
/// Places in Table::delays.
using DelayList = std::vector<std::uint32_t>;

/// One field of every row.
struct Column {
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  FieldKey key = {};
  bool has_ranges = false;
  bool is_counter = false;                 ///< It only tells the time, as a sequence number does.
  std::vector<std::uint64_t> values = {};  ///< Distinct and ascending.
  std::vector<std::uint32_t> codes = {};   ///< By row: a place in `values`.
};

struct Table {
  static constexpr std::size_t kMostFields = 64;
  /// These two columns always exist. The first has its codes only in a PlaceView.
  static constexpr std::size_t kLcore = 0;
  static constexpr std::size_t kTsc = 1;

  Table(const core::Reader& trace, const Plan& of_type, Sample sample,
        std::optional<std::uint64_t> above_ns);

  [[nodiscard]] double share_of(const Delay& delay) const noexcept {
    return rows[delay.row].is_tail ? delay.excess / tail_excess : 0;
  }
  [[nodiscard]] double share_of(const DelayList& list) const noexcept;
  /// Delays come in clumps, so evidence is also counted in stretches of time.
  [[nodiscard]] std::size_t slots_of(const DelayList& list) const;
  [[nodiscard]] Prevalence prevalence_of(const RowSet& set) const;
  [[nodiscard]] RowSet rows_of(const DelayList& list) const;
  [[nodiscard]] const model::Stream& thread(std::uint32_t index) const {
    return reader.streams()[index];
  }

  const core::Reader& reader;
  const Plan& plan;
  std::vector<Row> rows;        ///< By begin.
  std::vector<double> weights;  ///< How many requests each row stands for.
  std::vector<Delay> delays;    ///< By end.
  std::vector<Column> columns;
  Texts texts;
  std::vector<std::uint32_t> lcore_codes;  ///< By Stream::index.
  std::vector<double> place_shares;        ///< Of the tail's excess.
  std::uint64_t tail_count = 0;
  std::uint64_t threshold = 0;
  double tail_excess = 0;
  double mean_tail_ticks = 0;
  std::size_t fields_left_out = 0;

 private:
  void weigh();
  void add_lcores();
  void add_fields();
};

/// The table as seen from one place.
struct PlaceView {
  PlaceView(const Table& whole, std::uint32_t number);

  [[nodiscard]] const Column& column(std::size_t index) const {
    return index == Table::kLcore ? lcores : table.columns[index];
  }

  const Table& table;
  std::uint32_t place;
  std::vector<float> ticks;  ///< By row.
  Column lcores;
};

}  // namespace shmtrace::analysis::why
