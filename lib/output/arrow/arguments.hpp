// The arguments of all tracepoints as typed columns, one for each name.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/schema.hpp"
#include "output/arrow/column.hpp"

namespace shmtrace::output {

/// For what the second pass over a trace finds, and the first did not.
[[noreturn]] void fail_as_changed(const model::TraceInfo& trace);

/// Where tracepoints give one name several types, its column has one that holds every value
/// exactly. Call meet() for all events, then add_to(), then set() for the same events.
class ArgumentColumns {
 public:
  explicit ArgumentColumns(const model::Schema& schema);

  void meet(const model::Event& event) {
    if (event.tracepoint->index >= is_met_.size()) is_met_.resize(event.tracepoint->index + 1);
    is_met_[event.tracepoint->index] = 1;
    if (has_reals_) note_huge_integers(event);
  }
  /// Takes in the events that another has met.
  void merge(const ArgumentColumns& other);
  void add_to(Column& record);

  /// Of several values for one name in a row, the first counts.
  void set(std::size_t row, const model::Event& event);
  void end_row() noexcept { ++rows_; }

 private:
  struct Named {
    Column* column = nullptr;
    std::uint64_t last_row = UINT64_MAX;
  };

  void note_huge_integers(const model::Event& event);

  const model::Schema& schema_;
  bool has_reals_ = false;
  std::vector<std::uint8_t> is_met_;  ///< By tracepoint.
  std::set<std::string> huge_;        ///< The names of integers that no double holds.
  std::vector<Named> names_;
  std::vector<std::vector<std::size_t>> places_;  ///< In `names_`, by tracepoint and argument.
  std::uint64_t rows_ = 0;
};

}  // namespace shmtrace::output
