// Apache Arrow's streaming format: a schema, batches of rows, and an end mark.
#pragma once

#include "output/arrow/column.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::output {

/// Set the columns at row(), then call end_row(). Memory is that of one batch.
class ArrowStream {
 public:
  /// Writes the schema: the children of `table`, which gets no more. Its metadata says whether the
  /// input `is_damaged`, so that a reader knows before it takes a row. Throws UsageError if there
  /// are too many columns.
  ArrowStream(Column& table, bool is_damaged, const Sink& sink);

  [[nodiscard]] std::size_t row() const noexcept { return rows_; }
  void end_row() {
    if (++rows_ == batch_rows_) write_batch();
  }
  void finish();

 private:
  void write_batch();

  Column& table_;
  const Sink& sink_;
  std::size_t batch_rows_;
  std::size_t rows_ = 0;
};

}  // namespace shmtrace::output
