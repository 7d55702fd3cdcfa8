#include "analysis/latency/tally.hpp"

#include <algorithm>
#include <functional>

namespace shmtrace::analysis {

std::uint32_t Tally::row_of(std::uint64_t key) {
  const auto [entry, is_new] = row_by_key_.try_emplace(key, rows_.size());
  if (is_new) rows_.push_back({key, 0, model::Distribution(exact_values_)});
  return entry->second;
}

[[gnu::flatten]] void Tally::add_complete(std::uint64_t ns, const model::Stages& stages) {
  total_.add(ns);
  std::uint32_t row = 0;
  Row* previous = nullptr;
  stages.for_each_recent([&](model::StageKey key, std::uint64_t stage_ns) {
    if (row >= rows_.size() || rows_[row].key != key.bits()) [[unlikely]] {
      const std::ptrdiff_t before = previous != nullptr ? previous - rows_.data() : -1;
      row = row_of(key.bits());
      if (before >= 0) rows_[before].next = row;
    }
    previous = &rows_[row];
    previous->durations.add(stage_ns);
    row = previous->next;
  });
  if (stages.folded() == nullptr) return;
  for (const auto& [key, durations] : *stages.folded()) {
    row = row_of(key.bits());
    rows_[row].durations.add(durations);
  }
}

void Tally::merge(const Tally& later) {
  for (std::size_t i = 0; i < outcomes_.size(); ++i) outcomes_[i] += later.outcomes_[i];
  total_.add(later.total_);
  for (const Row& each : later.rows_) {
    const std::uint32_t row = row_of(each.key);
    rows_[row].durations.add(each.durations);
  }
}

Breakdown Tally::snapshot(const model::Schema& schema) const {
  Breakdown breakdown{outcomes_, total_};
  for (const Row& row : rows_) {
    breakdown.stages.push_back({schema.tracepoints()[row.key >> 32].name,
                                schema.tracepoints()[row.key & UINT32_MAX].name, row.durations});
  }
  std::ranges::stable_sort(breakdown.stages, std::greater(),
                           [](const Stage& stage) { return stage.durations.sum_ns(); });
  return breakdown;
}

}  // namespace shmtrace::analysis
