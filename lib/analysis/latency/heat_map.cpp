#include "analysis/latency/heat_map.hpp"

#include <algorithm>

#include "model/distribution.hpp"

namespace shmtrace::analysis {

void HeatMap::add_column(const Column& from, Column& to) {
  to.rows.resize(std::max(to.rows.size(), from.rows.size()));
  for (std::size_t row = 0; row < from.rows.size(); ++row) to.rows[row] += from.rows[row];
  to.count += from.count;
  to.max_ns = std::max(to.max_ns, from.max_ns);
}

void HeatMap::merge(HeatMap other) {
  if (other.columns_.empty()) return;
  reach((other.columns_.size() - 1) << other.shift_);
  other.reach((columns_.size() - 1) << shift_);
  for (std::size_t i = 0; i < columns_.size(); ++i) add_column(other.columns_[i], columns_[i]);
}

void HeatMap::reach(std::uint64_t at_ns) {
  for (; (at_ns >> shift_) >= kMostColumns; ++shift_) {
    std::vector<Column> merged((columns_.size() + 1) / 2);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      add_column(columns_[i], merged[i / 2]);
    }
    columns_ = std::move(merged);
  }
  if ((at_ns >> shift_) >= columns_.size()) columns_.resize((at_ns >> shift_) + 1);
}

void HeatMap::add(std::uint64_t at_ns, std::uint64_t latency_ns) {
  reach(at_ns);
  Column& column = columns_[at_ns >> shift_];
  const std::size_t row = model::Distribution::bucket_of(latency_ns, kRowBits);
  if (row >= column.rows.size()) column.rows.resize(row + 1);
  ++column.rows[row];
  ++column.count;
  column.max_ns = std::max(column.max_ns, latency_ns);
}

}  // namespace shmtrace::analysis
