// Adds up objects: their outcomes and, of the complete ones, the time in each stage.
#pragma once

#include <string>
#include <vector>

#include "model/address_map.hpp"
#include "model/distribution.hpp"
#include "model/life.hpp"
#include "model/schema.hpp"

namespace shmtrace::analysis {

/// Two consecutive events of one object.
struct Stage {
  std::string from;
  std::string to;
  model::Distribution durations;
};

struct Breakdown {
  std::array<std::uint64_t, model::kOutcomeNames.size()> outcomes = {};
  model::Distribution total{};
  std::vector<Stage> stages = {};  ///< The largest share of the time first.

  [[nodiscard]] std::uint64_t count(model::Outcome outcome) const noexcept {
    return outcomes[static_cast<std::size_t>(outcome)];
  }
  /// From 0 to 1.
  [[nodiscard]] double share_of(const Stage& stage) const noexcept {
    return total.sum_ns() > 0 ? stage.durations.sum_ns() / total.sum_ns() : 0;
  }
};

class Tally {
 public:
  /// As for model::Distribution.
  explicit Tally(std::uint32_t exact_values) : exact_values_(exact_values), total_(exact_values) {}

  void add(const model::Life& life, const model::TimeScale& scale) {
    ++outcomes_[static_cast<std::size_t>(life.outcome)];
    if (life.outcome == model::Outcome::complete) add_complete(scale.ns(life.ticks()), life.stages);
  }
  void merge(const Tally& later);

  [[nodiscard]] std::uint64_t complete() const noexcept { return total_.count(); }
  [[nodiscard]] Breakdown snapshot(const model::Schema& schema) const;

 private:
  struct Row {
    std::uint64_t key;
    std::uint32_t next;  ///< The row that followed it last time, and most likely will again.
    model::Distribution durations;
  };

  void add_complete(std::uint64_t ns, const model::Stages& stages);
  std::uint32_t row_of(std::uint64_t key);

  std::uint32_t exact_values_;
  std::array<std::uint64_t, model::kOutcomeNames.size()> outcomes_ = {};
  model::Distribution total_;
  std::vector<Row> rows_;
  model::AddressMap<std::uint32_t> row_by_key_;
};

}  // namespace shmtrace::analysis
