#include "analysis/latency/heat_map.hpp"

#include <algorithm>

#include "analysis/common/distribution.hpp"

namespace shmtrace::analysis {

void HeatMap::reach(std::uint64_t at_ns) {
  for (; (at_ns >> shift_) >= kMostColumns; ++shift_) {
    std::vector<Column> merged((columns_.size() + 1) / 2);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Column& from = columns_[i];
      Column& to = merged[i / 2];
      to.rows.resize(std::max(to.rows.size(), from.rows.size()));
      for (std::size_t row = 0; row < from.rows.size(); ++row) to.rows[row] += from.rows[row];
      to.count += from.count;
      to.max_ns = std::max(to.max_ns, from.max_ns);
    }
    columns_ = std::move(merged);
  }
  if ((at_ns >> shift_) >= columns_.size()) columns_.resize((at_ns >> shift_) + 1);
}

void HeatMap::add(std::uint64_t at_ns, std::uint64_t latency_ns) {
  reach(at_ns);
  Column& column = columns_[at_ns >> shift_];
  const std::size_t row = Distribution::bucket_of(latency_ns, kRowBits);
  if (row >= column.rows.size()) column.rows.resize(row + 1);
  ++column.rows[row];
  ++column.count;
  column.max_ns = std::max(column.max_ns, latency_ns);
}

}  // namespace shmtrace::analysis
