#include "analysis/latency/tally.hpp"

#include <algorithm>
#include <functional>

namespace shmtrace::analysis {

void StageLog::fold() {
  for (const Step& step : steps_) folded_[step.key].add(step.ns);
  steps_.clear();
}

std::uint32_t Tally::row_of(std::uint64_t key) {
  const auto [entry, is_new] = row_by_key_.try_emplace(key, rows_.size());
  if (is_new) rows_.push_back({key, 0, Distribution(exact_values_)});
  return entry->second;
}

void Tally::add_complete(std::uint64_t ns, const StageLog& log) {
  count(Outcome::complete);
  total_.add(ns);
  if (rows_.empty() && !log.steps_.empty()) row_of(log.steps_[0].key);
  std::uint32_t row = 0;
  std::uint32_t previous = 0;
  for (const StageLog::Step& step : log.steps_) {
    if (rows_[row].key != step.key) [[unlikely]] {
      row = row_of(step.key);
      if (&step != log.steps_.data()) rows_[previous].next = row;
    }
    rows_[row].durations.add(step.ns);
    previous = std::exchange(row, rows_[row].next);
  }
  for (const auto& [key, durations] : log.folded_) {
    row = row_of(key);
    rows_[row].durations.add(durations);
  }
}

Breakdown Tally::finish(const model::Schema& schema) && {
  Breakdown breakdown{outcomes_, std::move(total_)};
  for (Row& row : rows_) {
    breakdown.stages.push_back({schema.tracepoints()[row.key >> 32].name,
                                schema.tracepoints()[row.key & UINT32_MAX].name,
                                std::move(row.durations)});
  }
  std::ranges::stable_sort(breakdown.stages, std::greater(),
                           [](const Stage& stage) { return stage.durations.sum_ns(); });
  return breakdown;
}

}  // namespace shmtrace::analysis
